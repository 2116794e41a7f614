# SPDX-License-Identifier: GPL-2.0-only
# A set-id file or a file capability hands privilege to whoever runs it, outside the boundary too.
version: 1
deny:
  write: set-id /**
