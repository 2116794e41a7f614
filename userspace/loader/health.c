// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/loader/health.h"

#include "userspace/loader/hooks.h"
#include "userspace/loader/pins.h"
#include "userspace/loader/probe.h"

static bool examine(const struct pd_live *live, struct pd_strings *problems)
{
	size_t before = problems->count;
	char *failure;

	if (!live->image) {
		vec_push(problems, pd_strdup("no policy is loaded"));
		return false;
	}
	pd_hooks_inspect(live->image->flags, problems);
	failure = pd_probe_run();
	if (failure)
		vec_push(problems, failure);
	return problems->count == before;
}

bool pd_health_enforcing(const struct pd_live *live, struct pd_strings *problems)
{
	AUTO_STRINGS struct pd_strings suspected = {0};
	CLEANUP(pd_pins_unlock) int lock = -1;
	AUTO_LIVE struct pd_live settled = {0};

	if (!live->image)
		return examine(live, problems);
	if (examine(live, &suspected))
		return true;
	/* A change under way can make hooks seem to be missing, so look again when none is. */
	lock = pd_pins_lock();
	return examine(lock < 0 || pd_live_open(&settled) ? live : &settled, problems);
}
