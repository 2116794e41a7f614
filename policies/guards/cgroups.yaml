# SPDX-License-Identifier: GPL-2.0-only
# Limits and membership. Waived, the instance may still manage only what lies below its top cgroup.
version: 1
deny:
  write:
    - fs cgroup2
    - fs cgroup
    - /sys/fs/cgroup/**
