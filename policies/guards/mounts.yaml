# SPDX-License-Identifier: GPL-2.0-only
# Mounting gives files new names, and a user namespace gives the capability to mount.
version: 1
deny:
  kernel: [mount, userns]
