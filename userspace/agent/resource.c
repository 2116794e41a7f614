// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/agent/resource.h"

#include "policy-compiler/policy.h"
#include "policy-compiler/tables/annex.h"
#include "userspace/agent/api.h"
#include "userspace/agent/spec_text.h"
#include "userspace/loader/commit.h"
#include "userspace/system/digest.h"
#include "userspace/system/files.h"
#include "userspace/system/host.h"

#include <signal.h>
#include <string.h>
#include <sys/resource.h>

/* What one Boundary may take of each node. */
#define TENANT_SPEC_BYTES (32U << 10)
#define TENANT_SELECTOR_BYTES 1024
#define TENANT_TABLE_BYTES (512U << 10)
#define TENANT_COMPILER_SECONDS 20
#define TENANT_COMPILER_BYTES (256U << 20)

#define DIGEST_DIGITS 12

bool pd_is_resources_boundary(const char *name)
{
	return !strncmp(name, PD_CLUSTER_PREFIX, strlen(PD_CLUSTER_PREFIX)) || pd_is_tenants_boundary(name);
}

bool pd_resources_share_namespace(const struct pd_resource *one, const struct pd_resource *other)
{
	return one->namespace && other->namespace && !strcmp(one->namespace, other->namespace);
}

/* A boundary's ID is a weak hash of its name. The digest keeps a tenant from choosing another's. */
static void name_boundary(struct pd_resource *resource)
{
	AUTO_FREE char *whole =
	        resource->namespace ? pd_format(PD_TENANT_PREFIX "%s.%s", resource->namespace, resource->name)
	                            : pd_format(PD_CLUSTER_PREFIX "%s", resource->name);

	if (!resource->namespace && strlen(whole) < PD_NAME_SIZE)
		memcpy(resource->boundary, whole, strlen(whole) + 1);
	else
		snprintf(resource->boundary, PD_NAME_SIZE, "%.*s_%.*s", PD_NAME_SIZE - DIGEST_DIGITS - 2,
		         whole, DIGEST_DIGITS, pd_digest_of(whole, strlen(whole)).hex);
}

struct pd_resource *pd_resource_new(struct json_object *object)
{
	struct pd_resource *resource = pd_alloc(1, sizeof(*resource));
	const char *namespace = pd_json_string_at(object, "/metadata/namespace");

	resource->uid = pd_strdup(pd_json_string_at(object, "/metadata/uid"));
	resource->name = pd_strdup(pd_json_string_at(object, "/metadata/name"));
	resource->created = pd_strdup(pd_json_string_at(object, "/metadata/creationTimestamp"));
	resource->namespace = *namespace ? pd_strdup(namespace) : NULL;
	name_boundary(resource);
	return resource;
}

static void forget_selection(struct pd_selection *selection)
{
	pd_strings_free(&selection->pods);
	pd_strings_free(&selection->excepted_pods);
	*selection = (struct pd_selection){0};
}

/* The selection stays until another is read, so that a slip in `select` does not set new pods free. */
static void forget_text(struct pd_resource *resource)
{
	pd_child_cancel(&resource->compiler);
	free(resource->block);
	resource->block = NULL;
	free(resource->warning);
	resource->warning = NULL;
	resource->is_current = resource->falls_back = resource->may_pass = false;
}

void pd_resource_free(struct pd_resource *resource)
{
	forget_text(resource);
	forget_selection(&resource->selection);
	free(resource->uid);
	free(resource->name);
	free(resource->created);
	free(resource->namespace);
	free(resource->spec);
	free(resource->error);
	free(resource->status);
	free(resource);
}

/* The log names this file for a rule. */
static char *path_of(const struct pd_resource *resource)
{
	return pd_format(PD_LAST_GOOD_TEXTS "/%s.yaml", resource->boundary);
}

static void write_text(const struct pd_resource *resource, struct pd_spec_text *written)
{
	AUTO_JSON struct json_object *spec = NULL;
	AUTO_FREE char *path = path_of(resource), *saved = NULL;

	if (resource->falls_back) {
		pd_file_read(AT_FDCWD, path, PD_MAX_FILE_SIZE, &saved);
		pd_text_printf(&written->text, "%s", saved ?: "");
		return;
	}
	spec = pd_api_parse(resource->spec, strlen(resource->spec));
	pd_spec_text_write(written, resource->boundary, spec);
}

void pd_resource_save(const struct pd_resource *resource)
{
	AUTO_SPEC_TEXT struct pd_spec_text written = {0};
	AUTO_FREE char *path = path_of(resource);
	int result;

	write_text(resource, &written);
	result = pd_file_replace(path, written.text.items, 0600);
	if (result)
		pd_print_errno(result, "cannot write %s", path);
}

void pd_resource_unsave(const struct pd_resource *resource)
{
	AUTO_FREE char *path = path_of(resource);

	unlink(path);
}

/* Returns NULL, or an error to be freed. */
static char *parse(const struct pd_resource *resource, const struct pd_spec_text *written,
                   struct pd_host *host, bool on_node, bool compiles, struct pd_policy **policy)
{
	AUTO_FREE char *path = path_of(resource);

	*policy = pd_policy_new(host, &(struct pd_policy_options){.reserved_names = true,
	                                                          .resource = true,
	                                                          .off_node = !on_node,
	                                                          .lint = compiles && !on_node,
	                                                          .skip_expectations = !on_node,
	                                                          .tenant = resource->namespace});
	if (pd_policy_add_text(*policy, path, written->text.items, written->text.count) ||
	    (compiles && pd_policy_compile(*policy)) || (*policy)->boundaries.count != 1)
		return pd_spec_text_first(written, path, &(*policy)->diagnostics, PD_SEVERITY_ERROR)
		               ?: pd_strdup("spec: it has errors");
	return NULL;
}

static char *read_selection(struct pd_resource *resource, const struct pd_spec_text *written)
{
	/* Only a unit's aliases are looked up here, and compiling looks again. */
	static struct pd_host *host;
	struct pd_selection *selection = &resource->selection;
	AUTO_POLICY struct pd_policy *policy = NULL;
	const struct pd_model *model;
	size_t bytes = 0;
	char *error;

	host = host ?: pd_host_new();
	error = parse(resource, written, host, false, false, &policy);
	if (error)
		return error;
	model = &policy->boundaries.items[0]->model;
	if (!model->selectors.count)
		return pd_strdup("spec: 'select' is missing; for every pod, write 'select: {pods: {}}'");
	vec_each(selector, &model->selectors)
		bytes += strlen(selector->text) + 1;
	if (resource->namespace && bytes > TENANT_SELECTOR_BYTES)
		return pd_format("spec.select: it comes to %zu bytes, and the limit is %d", bytes,
		                 TENANT_SELECTOR_BYTES);
	forget_selection(selection);
	vec_each(selector, &model->selectors) {
		if (selector->type == PD_SELECT_PODS)
			vec_push(selector->except ? &selection->excepted_pods : &selection->pods,
			         pd_strdup(selector->text));
		selection->beyond_pods |= selector->type != PD_SELECT_PODS && !selector->except;
	}
	selection->enforces = !model->audit_mode;
	selection->is_known = true;
	return NULL;
}

/* The rules are left out, so that a node does no work for a boundary that it does not need. */
static char *read_spec(struct pd_resource *resource)
{
	static const char *const keys[] = {"version", "select", "mode"};
	AUTO_JSON struct json_object *spec = pd_api_parse(resource->spec, strlen(resource->spec));
	AUTO_JSON struct json_object *outline = json_object_new_object();
	AUTO_SPEC_TEXT struct pd_spec_text written = {0};
	struct json_object *member;
	char *error;

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (json_object_object_get_ex(spec, keys[i], &member))
			json_object_object_add(outline, keys[i], json_object_get(member));
	pd_spec_text_write(&written, resource->boundary, outline);
	error = read_selection(resource, &written);
	if (!error && pd_json_at(spec, "/boundary") &&
	    strcmp(pd_json_string_at(spec, "/boundary"), resource->name) != 0)
		return pd_strdup("spec.boundary: it differs from the resource's name; delete it");
	return error;
}

void pd_resource_fail(struct pd_resource *resource, char *error)
{
	AUTO_SPEC_TEXT struct pd_spec_text written = {0};
	AUTO_FREE char *path = path_of(resource), *unreadable = NULL;
	bool fell_back = resource->falls_back;

	if (resource->error)
		free(error);
	else
		resource->error = error;
	free(resource->block);
	resource->block = NULL;
	resource->falls_back = false;
	if (fell_back || access(path, F_OK))
		return;
	forget_text(resource);
	resource->falls_back = true;
	write_text(resource, &written);
	unreadable = read_selection(resource, &written);
	resource->falls_back = !unreadable;
}

void pd_resource_fail_for_now(struct pd_resource *resource, char *error)
{
	pd_resource_fail(resource, error);
	resource->may_pass = true;
}

void pd_resource_refuse(struct pd_resource *resource, char *error)
{
	forget_text(resource);
	free(resource->spec);
	free(resource->error);
	resource->spec = resource->error = NULL;
	pd_resource_fail(resource, error);
}

void pd_resource_reconsider(struct pd_resource *resource)
{
	char *error;

	if (!resource->spec)
		return;
	forget_text(resource);
	free(resource->error);
	resource->error = NULL;
	error = read_spec(resource);
	if (error)
		pd_resource_fail(resource, error);
}

void pd_resource_set_spec(struct pd_resource *resource, struct json_object *object)
{
	struct json_object *spec = pd_json_at(object, "/spec");
	const char *text = json_object_is_type(spec, json_type_object) ? pd_api_text(spec) : "{}";
	size_t bytes = json_object_is_type(spec, json_type_int) ? json_object_get_uint64(spec) : strlen(text);

	resource->generation = json_object_get_int64(pd_json_at(object, "/metadata/generation"));
	if (resource->is_over_quota)
		return;
	if (resource->namespace && bytes > TENANT_SPEC_BYTES) {
		pd_resource_refuse(resource, pd_format("spec: it has %zu bytes, and the limit is %u", bytes,
		                                       TENANT_SPEC_BYTES));
		return;
	}
	free(resource->spec);
	resource->spec = pd_strdup(text);
	pd_resource_reconsider(resource);
}

bool pd_resource_is_usable(const struct pd_resource *resource)
{
	return !resource->error || resource->falls_back;
}

static bool any_matches(const struct pd_strings *selectors, bool except, const struct pd_pod *pod)
{
	return pd_any_pod_selector_matches((const char *const *)selectors->items, selectors->count, except,
	                                   pod);
}

bool pd_resource_is_in_place(const struct pd_resource *resource)
{
	return resource->block || resource->is_current;
}

bool pd_resource_selects(const struct pd_resource *resource, const struct pd_pod *pod)
{
	return any_matches(&resource->selection.pods, false, pod) &&
	       !any_matches(&resource->selection.excepted_pods, true, pod);
}

/* The loader refuses some selectors, such as one of PID 1, and would refuse every change along with it. */
static int check_admission(const struct pd_block *block)
{
	AUTO_CHANGE struct pd_change change = {.quick = true};
	int result = pd_change_begin(&change);

	if (result)
		return result;
	pd_change_put(&change, block);
	return pd_change_check(&change);
}

/* Prints an error; or else the block with its annex, and off a node the first warning. */
static int compile(const struct pd_resource *resource, bool on_node)
{
	AUTO_SPEC_TEXT struct pd_spec_text written = {0};
	struct pd_policy *policy;
	AUTO_FREE struct pd_block *block = NULL;
	AUTO_FREE char *path = path_of(resource), *error = NULL, *warning = NULL;
	size_t bytes;

	if (resource->namespace) {
		setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
		setrlimit(RLIMIT_CPU, &(struct rlimit){TENANT_COMPILER_SECONDS, TENANT_COMPILER_SECONDS + 1});
		setrlimit(RLIMIT_DATA, &(struct rlimit){TENANT_COMPILER_BYTES, TENANT_COMPILER_BYTES});
	}
	write_text(resource, &written);
	error = parse(resource, &written, pd_host_new(), on_node, true, &policy);
	if (error) {
		fputs(error, stdout);
		return PD_EXIT_FINDING;
	}
	block = pd_block_flatten(policy->boundaries.items[0]->block, &bytes);
	if (resource->namespace && bytes > TENANT_TABLE_BYTES) {
		printf("spec: its tables take %zu bytes, and the limit is %u", bytes, TENANT_TABLE_BYTES);
		return PD_EXIT_FINDING;
	}
	if (on_node && !resource->namespace && check_admission(block))
		return PD_EXIT_UNABLE;
	if (on_node)
		fwrite(block, 1, bytes, stdout);
	else if ((warning = pd_spec_text_first(&written, path, &policy->diagnostics, PD_SEVERITY_WARNING)))
		fputs(warning, stdout);
	return PD_EXIT_DONE;
}

static int compile_on_node(const void *resource)
{
	return compile(resource, true);
}

static int compile_off_node(const void *resource)
{
	return compile(resource, false);
}

void pd_resource_start_compiling(struct pd_resource *resource, bool on_node)
{
	resource->compiles_on_node = on_node;
	pd_child_start(&resource->compiler, on_node ? compile_on_node : compile_off_node, resource);
}

static void note_checked(struct pd_resource *resource, struct pd_text *warning)
{
	resource->is_current = true;
	free(resource->warning);
	resource->warning = warning->count ? pd_text_take(warning) : NULL;
}

void pd_resource_finish_compiling(struct pd_resource *resource)
{
	AUTO_CHILD_RESULT struct pd_child_result result = {0};

	pd_child_finish(&resource->compiler, &result);
	if (result.status == PD_EXIT_FINDING)
		pd_resource_fail(resource, pd_text_take(&result.output));
	else if (result.status == -SIGXCPU)
		pd_resource_fail(resource, pd_format("spec: it takes more than %d s to compile",
		                                     TENANT_COMPILER_SECONDS));
	else if (result.status < 0)
		pd_resource_fail_for_now(resource,
		                         pd_format("spec: its compiler was killed: %s", result.complaint));
	else if (result.status)
		pd_resource_fail(resource, pd_format("spec: %s", result.complaint));
	else if (resource->compiles_on_node)
		resource->block = (struct pd_block *)pd_text_take(&result.output);
	else
		note_checked(resource, &result.output);
}
