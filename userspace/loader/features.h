/* SPDX-License-Identifier: GPL-2.0-only */
/* What a kernel has, by its BTF. A version number cannot tell, since distributions backport. */
#ifndef PADDOCK_LOADER_FEATURES_H
#define PADDOCK_LOADER_FEATURES_H

#include "policy-compiler/base/memory.h"

#include <bpf/btf.h>

/* Appends a phrase for each feature that paddock needs and this kernel lacks, but for single hooks. */
void pd_features_missing(const struct btf *kernel, struct pd_strings *missing);

/* `name` is a function, `STRUCT.MEMBER` to any depth, or `ENUM.CONSTANT`. */
bool pd_kernel_has(const struct btf *kernel, const char *name);
/* Whether it has bpf_rdonly_cast, which came in Linux 6.2 with a task storage that is never busy. */
bool pd_kernel_loads_directly(const struct btf *kernel);
/* How many arguments the function takes, or -1 if there is none. */
int pd_kernel_arguments(const struct btf *kernel, const char *function);

static inline void pd_btf_cleanup(struct btf **btf)
{
	btf__free(*btf);
}

#define AUTO_BTF CLEANUP(pd_btf_cleanup)

#endif
