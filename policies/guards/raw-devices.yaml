# SPDX-License-Identifier: GPL-2.0-only
# A disk holds every file, whatever the rules say about their names.
version: 1
deny:
  device:
    - block *:*
    - char 21:*  # SCSI generic
    - any make
