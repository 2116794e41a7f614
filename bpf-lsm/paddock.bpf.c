// SPDX-License-Identifier: GPL-2.0-only
/* Uncommitted placeholder, so that the command links: overwrite it. */
char placeholder[] __attribute__((section("license"), used)) = "GPL";
int placeholder_data;
