// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/parse/selector_checks.h"

#include "policy-compiler/base/glob.h"
#include "policy-compiler/language/annotation.h"

#include <regex.h>
#include <string.h>

#define UNIT_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789:-_.\\@"
/* Each selector is compared with each exception, so huge lists are left to `status`. */
#define MAX_COMPARED 1000

#define EITHER_VALUE "for either of two values, write KEY={a,b}"

/* The syntax of other tools, which here becomes a part of the key or the value. The first match counts. */
static const struct {
	const char *term; /* an extended regular expression */
	enum pd_severity severity;
	const char *message, *suggestion;
} habits[] = {
        {"[^\\] (or|[|][|]) +[^ =]+=", PD_SEVERITY_ERROR,
         "there is no 'or', so the rest would be part of the value",
         "for either of two, make a list: ['annotation a=b', 'annotation c=d']"},
        {"^[^=]*!=", PD_SEVERITY_WARNING, "there is no '!=', so the '!' is part of the key",
         "put KEY=GLOB under 'except'"},
        {"^[^=]*=[=~ \"']", PD_SEVERITY_WARNING, "the character after the first '=' is part of the value",
         "delete it, or put a backslash before it"},
        {"[^\\][ ,;&][^ ,;&=\\]+=", PD_SEVERITY_WARNING,
         "the second KEY=GLOB is part of the first one's value",
         "join them with ' and ', or put a backslash before the separator"},
        {"[^\\] (and|or)$", PD_SEVERITY_WARNING, "the last word is part of the value", "delete it"},
        {"[^\\]( or |[|])", PD_SEVERITY_WARNING, "the alternatives are all one value", EITHER_VALUE},
};

static bool shows(const char *text, const char *expression)
{
	regex_t compiled;
	bool found;

	if (regcomp(&compiled, expression, REG_EXTENDED | REG_ICASE | REG_NOSUB))
		return false;
	found = !regexec(&compiled, text, 0, NULL, 0);
	regfree(&compiled);
	return found;
}

static int check_habits(const struct pd_error_place *place, const struct pd_annotation_term *term)
{
	AUTO_FREE char *text = pd_strndup(term->key, term->key_length + 1 + term->glob_length);

	for (size_t i = 0; i < ARRAY_SIZE(habits); i++) {
		if (!shows(text, habits[i].term))
			continue;
		pd_diagnose(place->diagnostics, habits[i].severity, place->at, "in '%.80s', %s", text,
		            habits[i].message);
		pd_suggest(place->diagnostics, "%s", habits[i].suggestion);
		return habits[i].severity == PD_SEVERITY_ERROR ? -EINVAL : 0;
	}
	return 0;
}

static bool rules_out(const struct pd_annotation_term *term, const struct pd_annotation_term *other)
{
	AUTO_TEXT struct pd_text value = {0};

	return term->key_length == other->key_length && !memcmp(term->key, other->key, term->key_length) &&
	       pd_glob_literal(term->glob, term->glob_length, &value) &&
	       !pd_glob_match(other->glob, other->glob_length, value.items, value.count);
}

static int check_annotation(const struct pd_error_place *place, const char *rest)
{
	struct pd_annotation_term term, later;

	while (rest && pd_annotation_take_term(&rest, &term)) {
		const char *after = rest;

		if (check_habits(place, &term))
			return -EINVAL;
		for (unsigned i = 0; i < MAX_COMPARED && after && pd_annotation_take_term(&after, &later);
		     i++)
			if (rules_out(&term, &later) || rules_out(&later, &term))
				pd_warn_with(place->diagnostics, place->at, EITHER_VALUE,
				             "no container has both of these values for '%.*s'",
				             (int)term.key_length, term.key);
	}
	return 0;
}

static bool takes_a_unit_character(const struct pd_token *token)
{
	for (const char *character = UNIT_CHARACTERS; *character; character++)
		if (pd_token_has(token, *character))
			return true;
	return token->repeats;
}

static void check_unit(const struct pd_error_place *place, const char *glob)
{
	struct pd_tokens tokens = {0};
	bool possible = glob != strrchr(glob, '.') && *glob != '@';

	pd_glob_tokenize(glob, strlen(glob), &tokens, NULL);
	vec_each(token, &tokens)
		possible &= takes_a_unit_character(token);
	vec_free(&tokens);
	if (!possible)
		pd_warn_with(
		        place->diagnostics, place->at,
		        "write the name as `systemctl list-units` shows it; `systemd-escape` converts one",
		        "systemd allows no unit to be called '%.80s'", glob);
}

static bool cancels(const struct pd_selector *exception, const struct pd_selector *selector)
{
	AUTO_TEXT struct pd_text path = {0};

	if (!exception->except || selector->except)
		return false;
	if (exception->type == selector->type && !strcmp(exception->text, selector->text))
		return true;
	/* A unit is taken out wherever it is, but an exception by path may miss it. */
	if (selector->type == PD_SELECT_UNIT && exception->type == PD_SELECT_UNIT)
		pd_text_add(&path, "/", 1);
	else if (selector->type != PD_SELECT_CGROUP)
		return false;
	return pd_glob_literal(selector->text, strlen(selector->text), &path) &&
	       pd_selector_covers(exception->type, exception->text, path.items);
}

/*
 * The loader binds a container by its annotations, and no exception by name takes a binding out. And `all`
 * has the static pods, such as a control plane's, which no roster lists.
 */
static int check_excepted_pods(struct pd_diagnostics *diagnostics, const struct pd_model *model)
{
	const struct pd_selector *exception = NULL;
	bool selects_containers = false;

	vec_each(selector, &model->selectors) {
		selects_containers |= !selector->except && selector->type != PD_SELECT_PODS &&
		                      pd_selector_names_containers(selector->type);
		if (selector->type == PD_SELECT_PODS && selector->except)
			exception = selector;
	}
	if (!selects_containers || !exception)
		return 0;
	return pd_error_with(diagnostics, exception->at, "select by 'pods' instead, or except by annotation",
	                     "'pods' cannot take out all that 'containers' selects, such as static pods");
}

int pd_selectors_check(struct pd_diagnostics *diagnostics, const struct pd_model *model)
{
	int result = check_excepted_pods(diagnostics, model);

	vec_each(selector, &model->selectors) {
		const struct pd_error_place place = {diagnostics, selector->at};

		if (selector->type == PD_SELECT_ANNOTATION)
			result = check_annotation(&place, selector->text) ?: result;
		if (selector->type == PD_SELECT_UNIT)
			check_unit(&place, selector->text);
		if (model->selectors.count > MAX_COMPARED)
			continue;
		vec_each(exception, &model->selectors)
			if (cancels(exception, selector))
				pd_warn_with(diagnostics, selector->at, "delete one of the two",
				             "the exception on line %u leaves out all that this selects",
				             exception->at.line);
	}
	return result;
}
