// SPDX-License-Identifier: GPL-2.0-only
/* Any bytes, as a boundary file, must give tables or a located error. */
#include "policy-compiler/policy.h"
#include "selftests/host/support/fake_host.h"

#include <string.h>
#include <sys/stat.h>

int LLVMFuzzerTestOneInput(const char *data, size_t size);

static void check_diagnostics(const struct pd_policy *policy, bool failed)
{
	AUTO_TEXT struct pd_text text = {0};

	if (failed != (policy->diagnostics.count[PD_SEVERITY_ERROR] > 0))
		abort();
	vec_each(diagnostic, &policy->diagnostics.list) {
		if (diagnostic->severity == PD_SEVERITY_ERROR && !diagnostic->line)
			abort();
		pd_diagnostic_format(&text, diagnostic, false);
	}
	for (size_t i = 0; i < text.count; i++)
		if ((unsigned char)text.items[i] < ' ' && text.items[i] != '\n')
			abort();
}

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
	CLEANUP(fake_host_free) struct fake_host fake;
	AUTO_POLICY struct pd_policy *policy = NULL;
	bool failed;

	fake_host_init(&fake);
	fake_mount(&fake, "tmpfs", 0, 20, "/", "/run");
	fake_link(&fake, "/bin", "usr/bin");
	fake_link(&fake, "/etc/shop", "../srv/./shop");
	fake_link(&fake, "/srv/loop", "loop/loop");
	fake_put(&fake, "/dev/null", (struct pd_node){S_IFCHR, 0, 1, 3, NULL}, NULL);
	fake_put(&fake, "set.yaml", (struct pd_node){.mode = S_IFREG}, "version: 1\ndeny: {read: /a}\n");
	policy = pd_policy_new(&fake.host, &(struct pd_policy_options){.workdir = "/work dir", .lint = true});
	pd_policy_add_text(policy, "fuzz.yaml", data, size);
	failed = pd_policy_compile(policy);
	check_diagnostics(policy, failed);
	vec_each(boundary, &policy->boundaries)
		if (!failed && !(*boundary)->block)
			abort();
	return 0;
}
