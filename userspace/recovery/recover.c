// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/recovery/recover.h"

#include "userspace/output/output.h"
#include "userspace/recovery/impose.h"
#include "userspace/recovery/quarantine.h"
#include "userspace/run/record.h"
#include "userspace/system/cgroup.h"
#include "userspace/system/files.h"

static int check_quarantined(const struct pd_quarantine *quarantine)
{
	if (!quarantine->stored && !quarantine->in_force)
		return pd_refuse("%s is not quarantined", quarantine->cgroup);
	/* It says which seals count. */
	if (quarantine->record.fault) {
		pd_print_error("%s", quarantine->record.fault);
		pd_print_hint("move that file away, quarantine the cgroup again, then recover it");
		return -EOPNOTSUPP;
	}
	/* Otherwise its manager could start it again while its files are being compared. */
	if (!quarantine->in_force)
		return pd_unable("the quarantine of %s is not in force: run `paddock apply` first",
		                 quarantine->cgroup);
	return 0;
}

static int verify(const struct pd_live *live, const char *name, struct pd_recovery *recovery)
{
	const struct pd_block *block = pd_live_find(live, name);
	size_t before = recovery->changes.count;
	AUTO_SEAL struct pd_seal seal = {0};
	int result = block ? pd_seal_verify(block, &recovery->changes) : pd_seal_load(name, &seal);

	if (result == -ENOENT) {
		vec_push(&recovery->unsealed, pd_strdup(name));
		return 0;
	}
	if (!result && !block)
		return pd_unable("boundary %s is not loaded, so its seal cannot be checked: apply it first",
		                 name);
	if (!result && recovery->changes.count == before)
		vec_push(&recovery->matched, pd_strdup(name));
	return result;
}

int pd_recover(const char *cgroup, struct pd_recovery *recovery)
{
	AUTO_QUARANTINE struct pd_quarantine quarantine = {0};
	AUTO_STRINGS struct pd_strings boundaries = {0};
	AUTO_LIVE struct pd_live live = {0};
	int result = pd_live_open(&live);

	if (result)
		return result;
	pd_quarantine_find(&live, cgroup, &quarantine);
	result = check_quarantined(&quarantine);
	if (result)
		return result;
	pd_quarantine_boundaries(&quarantine, &live, &boundaries);
	result = pd_cgroup_kill(cgroup);
	if (result)
		return pd_failed(result, "cannot end the tasks of %s, so it stays quarantined", cgroup);
	recovery->was_job = pd_run_owns(cgroup);
	result = pd_run_end(cgroup);
	vec_each(name, &boundaries)
		result = result ?: verify(&live, *name, recovery);
	if (result || recovery->changes.count ||
	    !(recovery->matched.count || recovery->without_seal || recovery->was_job))
		return result;
	result = pd_quarantine_lift(cgroup);
	recovery->lifted = !result;
	return result;
}

void pd_recovery_free(struct pd_recovery *recovery)
{
	pd_strings_free(&recovery->matched);
	pd_strings_free(&recovery->unsealed);
	pd_seal_changes_free(&recovery->changes);
}
