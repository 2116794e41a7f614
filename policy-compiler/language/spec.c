// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/language/spec.h"

const char *const pd_limit_names[PD_LIMITS] = {
        [PD_LIMIT_CPU] = "cpu",       [PD_LIMIT_MEMORY] = "memory",   [PD_LIMIT_PROCESSES] = "processes",
        [PD_LIMIT_IO] = "io",         [PD_LIMIT_STORAGE] = "storage", [PD_LIMIT_EGRESS] = "egress",
        [PD_LIMIT_OUTPUT] = "output", [PD_LIMIT_TIME] = "time",
};
