# SPDX-License-Identifier: GPL-2.0-only
# Turns the output of `ctr oci spec` into a base_runtime_spec that runs paddock's hook.

# containerd drops these limits from its own default, but not from a base.
del(.process.rlimits)
# Containers must start before the program is installed, the DaemonSet's among them, but not if a policy is loaded.
| .hooks.createRuntime += [{
    path: "/bin/sh",
    args: ["sh", "-c", "command -v paddock >/dev/null && exec paddock oci-hook; test ! -e /sys/fs/bpf/paddock"],
    env: ["PATH=/usr/bin:/usr/local/bin"]
  }]
