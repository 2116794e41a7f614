# SPDX-License-Identifier: GPL-2.0-only
# `make -C KDIR M=$PWD` checks the BPF programs' assumptions against that kernel's headers, and fails where
# one is wrong. It makes no module, and plain `make` does not need it.
ccflags-y := -I$(src)
always-y := $(addprefix bpf-lsm/kbuild/,config.o constants.o prototypes.o)
