/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * In a Kubernetes secret, configMap, downwardAPI or projected volume, /k/token is a link to ..data/token, and
 * ..data is a link to a directory such as ..2026_01_02_15_04_05.123456789, which each update replaces.
 */
#ifndef PADDOCK_PROJECTED_VOLUMES_H
#define PADDOCK_PROJECTED_VOLUMES_H

#include "policy-compiler/language/model.h"

/* Whether such a rule gets the further spellings. */
bool pd_reaches_into_volumes(enum pd_effect effect, enum pd_verb verb);

/* Appends the glob's spellings for each directory in it that could be such a volume. */
void pd_projected_spellings(const char *glob, bool root_may_be_volume, struct pd_strings *globs);

/* A glob for the path that outlasts an update of its volume. To be freed. */
char *pd_projected_glob(const char *path, const char *rest);

#endif
