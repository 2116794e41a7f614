# SPDX-License-Identifier: GPL-2.0-only
# Installed software, in the workload's own root and in the host's.
version: 1
deny:
  write:
    - /usr/**
    - /var/lib/{dpkg,rpm,apk}/**
    - host /usr/**
    - host /var/lib/{dpkg,rpm,apk}/**
