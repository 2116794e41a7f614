// SPDX-License-Identifier: GPL-2.0-only
/* Selectors come back from a block as they went in, and the tables and user space agree on what is a
 * container. */
#include "policy-compiler/language/engines.h"
#include "policy-compiler/tables/block.h"
#include "policy-compiler/tables/evaluate.h"
#include "policy-compiler/tables/image.h"

#include "kselftest_harness.h"

/* NOLINTBEGIN(bugprone-suspicious-semicolon): the harness makes each check a `for` with an empty body */

#define ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

static struct pd_block *block_with(const struct pd_selector *selectors, size_t count)
{
	struct pd_model model = {.name = "test", .selectors = {(struct pd_selector *)selectors, count}};
	struct pd_compile_error error;
	struct pd_block *block = NULL;

	return pd_compile(&model, &block, &error) ? NULL : block;
}

TEST(selectors_are_read_back_in_order)
{
	static const struct pd_selector written[] = {
	        {PD_SELECT_CGROUP, false, .text = "/a/*"},
	        {PD_SELECT_UNIT, true, .text = "b.service"},
	        {PD_SELECT_CONTAINERS, false, .text = "all"},
	        {PD_SELECT_ANNOTATION, true, .text = "tier=web"},
	};
	static const char *const expected[] = {"cgroups /a/*", "except units b.service", "containers all",
	                                       "except containers annotation tier=web"};
	AUTO_FREE struct pd_block *block = block_with(written, ARRAY_SIZE(written));
	struct pd_stored_selector selector = {0};

	ASSERT_TRUE(block);
	for (size_t i = 0; i < ARRAY_SIZE(expected); i++) {
		AUTO_FREE char *words = NULL;

		ASSERT_TRUE(pd_block_next_selector(block, &selector));
		words = pd_selector_words(selector.type, selector.except, selector.text);
		EXPECT_STREQ(expected[i], words);
	}
	EXPECT_FALSE(pd_block_next_selector(block, &selector));
}

TEST(a_container_is_named_exactly_when_it_is_selected)
{
	static const struct {
		const char *parent, *name, *engine;
	} cases[] = {
	        {"system.slice", "docker-" ID ".scope", "docker"},
	        {"docker", ID, "docker"},
	        {"machine.slice", "libpod-" ID ".scope", "podman"},
	        {"libpod_parent", "libpod-" ID, "podman"},
	        {"web.service", "libpod-payload-" ID, "podman"},
	        {"kubepods.slice", "crio-" ID ".scope", "cri-o"},
	        {"kubepods", "crio-" ID, "cri-o"},
	        {"kubepods.slice", "cri-containerd-" ID ".scope", "containerd"},
	        {"system.slice", "pod.slice:cri-containerd:" ID, "containerd"},
	        {"system.slice", "nerdctl-" ID ".scope", "containerd"},
	        {"kubepods", ID, "kubernetes"},
	        {"default", ID, "container"},
	        {"machine.slice", "libpod-conmon-" ID ".scope", NULL},
	        {"system.slice", "docker-" ID, NULL},
	        {"docker", ID "0", NULL},
	        {"system.slice", "docker.service", NULL},
	};
	AUTO_FREE struct pd_block *block =
	        block_with(&(struct pd_selector){PD_SELECT_CONTAINERS, .text = "all"}, 1);
	AUTO_FREE struct pd_image *image = NULL;
	struct pd_compile_error error;

	ASSERT_TRUE(block);
	ASSERT_EQ(0, pd_link((const struct pd_block *[]){block}, 1, NULL, 0, &image, &error));
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct pd_cgroup_level levels[] = {{.name = cases[i].parent}, {.name = cases[i].name}};
		AUTO_FREE char *path = pd_format("/%s/%s", cases[i].parent, cases[i].name);
		bool container = cases[i].engine;
		struct pd_container_name name;

		EXPECT_EQ(container, pd_evaluate_cgroup(image, levels, ARRAY_SIZE(levels)).count);
		ASSERT_EQ(container, pd_container_name_parse(path, &name));
		if (container) {
			EXPECT_STREQ(cases[i].engine, name.engine);
			EXPECT_STREQ(ID, name.id);
		}
	}
}

/* NOLINTEND(bugprone-suspicious-semicolon) */

TEST_HARNESS_MAIN
