// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/parse/sources.h"

#include "policy-compiler/base/path_glob.h"
#include "policy-compiler/parse/boundary.h"
#include "policy-compiler/parse/yaml_shapes.h"

#include <string.h>

struct adding {
	struct pd_parser *parser;
	const char *path; /* absolute, or NULL */
	bool from_directory;
	unsigned documents;
};

static int check_room(struct pd_parser *parser, const struct pd_model *model)
{
	const struct pd_boundary *namesake = pd_parser_claim_name(parser, model->name);

	if (namesake)
		return pd_error_with(parser->diagnostics, model->at, "rename one, or delete the copy",
		                     "the boundary '%s' is already defined at %s:%u", model->name,
		                     namesake->model.at.source->name, namesake->model.at.line);
	if (parser->boundaries->count < PD_MAX_LOADED)
		return 0;
	parser->exhausted = true;
	return pd_error_with(
	        parser->diagnostics, model->at, "one boundary can select many cgroups, each its own instance",
	        "this is boundary %u, and a policy holds at most %u", PD_MAX_LOADED + 1, PD_MAX_LOADED);
}

static int take_boundary(void *context, const struct pd_yaml *root)
{
	struct adding *adding = context;
	struct pd_parser *parser = adding->parser;
	struct pd_boundary_draft *draft;

	if (parser->exhausted)
		return -EINVAL;
	if (!adding->documents++ && adding->from_directory && adding->path && pd_yaml_find(root, "version") &&
	    !pd_yaml_find(root, "boundary")) {
		vec_push(&parser->strays, (struct pd_stray_set){adding->path, root->at});
		return 0;
	}
	draft = pd_alloc(1, sizeof(*draft));
	draft->boundary.model.spec = pd_alloc(1, sizeof(struct pd_spec));
	draft->boundary.model.spec->path = adding->path;
	if (pd_boundary_parse(parser, draft, root) || check_room(adding->parser, &draft->boundary.model)) {
		pd_draft_free(draft);
		return -EINVAL;
	}
	vec_push(adding->parser->boundaries, &draft->boundary);
	return 0;
}

static bool leads_to(struct pd_host *host, const char *path, const char *other)
{
	AUTO_FREE char *one = NULL, *two = NULL;

	return !host->locate(host, path, &one) && !host->locate(host, other, &two) && !strcmp(one, two);
}

bool pd_source_may_mask(struct pd_host *host, const char *path)
{
	AUTO_FREE char *local = pd_format(PD_LOCAL_BOUNDARIES "/%s", basename(path));
	AUTO_STRINGS struct pd_strings packaged = {0};

	return leads_to(host, path, "/dev/null") ||
	       (!host->list_files(host, PD_PACKAGED_BOUNDARIES, &packaged) &&
	        pd_strings_have(&packaged, basename(path)) && leads_to(host, path, local));
}

static int add_source(struct adding *adding, const struct pd_source *source, size_t length)
{
	struct pd_diagnostics *diagnostics = adding->parser->diagnostics;
	int result = pd_yaml_read(source, length, diagnostics, take_boundary, adding);

	/* Commenting a file out is a common way to switch it off, and must not stop the others. */
	if (!result && !adding->documents &&
	    (length || !adding->from_directory || !pd_source_may_mask(adding->parser->host, source->name))) {
		pd_diagnose(diagnostics, adding->from_directory ? PD_SEVERITY_WARNING : PD_SEVERITY_ERROR,
		            (struct pd_position){source, 1, 1}, "the file holds no boundary");
		pd_suggest(diagnostics, "the least is 'version: 2' and 'boundary: NAME'");
	}
	return diagnostics->count[PD_SEVERITY_ERROR] ? -EINVAL : 0;
}

int pd_sources_add_text(struct pd_parser *parser, const char *name, const char *text, size_t length)
{
	const struct pd_source *source = pd_source_new(parser, name, text, &length);

	return add_source(&(struct adding){.parser = parser}, source, length);
}

static int add_file(struct pd_parser *parser, const char *path, bool from_directory)
{
	struct adding adding = {.parser = parser, .from_directory = from_directory};
	const struct pd_source *source;
	char *absolute;
	size_t length;
	int result = pd_source_read(parser, path, (struct pd_position){0}, &source, &length);

	if (result)
		return result;
	if (!parser->host->locate(parser->host, path, &absolute))
		adding.path = pd_keep(parser, absolute);
	return add_source(&adding, source, length);
}

static bool ends_with(const char *name, const char *suffix)
{
	return strlen(name) >= strlen(suffix) && !strcasecmp(name + strlen(name) - strlen(suffix), suffix);
}

/* What editors, package managers and version control leave behind, and notes for people. */
static bool is_litter(const char *name)
{
	static const char *const suffixes[] = {"~",        "#",         ".bak",     ".old",     ".orig",
	                                       ".rej",     ".save",     ".swp",     ".swo",     ".tmp",
	                                       ".md",      ".rpmnew",   ".rpmsave", ".rpmorig", ".pacnew",
	                                       ".pacsave", ".disabled", "README"};

	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++)
		if (ends_with(name, suffixes[i]))
			return true;
	return name[0] == '.' || strstr(name, ".dpkg-") || strstr(name, ".ucf-") || strstr(name, ".apk-");
}

int pd_sources_list(struct pd_parser *parser, const char *directory, struct pd_source_files *files)
{
	AUTO_STRINGS struct pd_strings names = {0};
	int result = parser->host->list_files(parser->host, directory, &names);

	vec_each(name, &names) {
		AUTO_FREE char *path =
		        pd_format("%s%s%s", directory, ends_with(directory, "/") ? "" : "/", *name);
		AUTO_STRINGS struct pd_strings inside = {0};
		const struct pd_source ignored = {.name = path};

		if (!parser->host->list_files(parser->host, path, &inside))
			continue;
		if ((ends_with(*name, ".yaml") || ends_with(*name, ".yml")) && **name != '.')
			vec_push(files, (struct pd_source_file){pd_strdup(path), true});
		else if (!is_litter(*name))
			pd_warn_with(parser->diagnostics, ((struct pd_position){&ignored, 0, 0}),
			             "end its name with .yaml to load it, or with .disabled to silence this",
			             "this file is not loaded");
	}
	return result;
}

int pd_sources_add_file(struct pd_parser *parser, const struct pd_source_file *file)
{
	int result = pd_parser_stopped(parser) ? -EINVAL : add_file(parser, file->path, file->from_directory);

	return result == -EISDIR
	               ? pd_error(parser->diagnostics, (struct pd_position){0}, "cannot list %s", file->path)
	               : result;
}

void pd_source_files_free(struct pd_source_files *files)
{
	vec_each(file, files)
		free(file->path);
	vec_free(files);
}
