# SPDX-License-Identifier: GPL-2.0-only
# The loader's tests at full length: `make soak`, or one part on one kernel as `make soak-swaps KERNEL=6.1`.

# A second real build to upgrade to: the same command, with its programs from another compiler.
NEXT_CLANG ?= $(if $(filter 19.%,$(shell $(CLANG) -dumpversion)),clang-18,clang-19)
NEXT_PROGRAMS := $(BUILD)/next/objects/userspace/loader/programs.o

$(NEXT_PROGRAMS): $(BUILD)/objects/userspace/loader/programs.o
	$(MAKE) BUILD=$(BUILD)/next CLANG=$(NEXT_CLANG) $@
	@touch $@

$(BUILD)/next/paddock: $(filter-out %/loader/programs.o,$(OBJECTS)) $(NEXT_PROGRAMS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(COMPILER_LIBS) $(shell $(PKG_CONFIG) --libs $(COMMAND_PACKAGES))

test-tools: $(BUILD)/next/paddock

SOAK_swaps := updates_test.py Swaps
SOAK_kills := updates_test.py Kills Stages
SOAK_upgrades := updates_test.py Upgrades
SOAK_churn := capacity_test.py Churn
SOAK_capacity := capacity_test.py Capacity
SOAK_exhaustion := exhaustion_test.py
SOAK_flood := log_test.py Log.test_a_flood_does_not_push_out_a_neighbour
SOAK_hooks := doctor_test.py Thorough.test_each_hook_is_missed
SOAK_TARGETS := $(addprefix soak-,swaps kills upgrades churn capacity exhaustion flood hooks)

.PHONY: soak $(SOAK_TARGETS)
soak: $(SOAK_TARGETS)

$(SOAK_TARGETS): soak-%: all test-tools
	@set -e; for kernel in $(or $(KERNEL),$$(selftests/guest/kernels.py --usual)); do \
		echo "# $* on $$kernel"; \
		selftests/guest/boot --kernel $$kernel --timeout 7200 -- \
			env PADDOCK_SOAK=1 PYTHONPATH=selftests/lib selftests/kernel/$(SOAK_$*); \
	done
