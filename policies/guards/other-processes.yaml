# SPDX-License-Identifier: GPL-2.0-only
# Processes outside the instance. An allow that names `boundary NAME` lifts this for that verb and boundary.
version: 1
deny:
  ptrace: any
  inspect: any
  signal: any
  ipc: any
except:
  ptrace: self
  inspect: self
  signal: self
  ipc: self
