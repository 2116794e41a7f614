# SPDX-License-Identifier: GPL-2.0-only
# `make demo` shows paddock at work in a throwaway guest. `KERNEL=6.1` picks the older kernel.

$(BUILD)/demo/attempt: selftests/demo/attempt.c
	@mkdir -p $(@D)
	$(CC) -std=gnu11 -D_GNU_SOURCE $(WARNINGS) -Os -s -static -o $@ $<

test-tools: $(BUILD)/demo/attempt

# The build is a step of its own, since the compilers may not be there at first.
.PHONY: demo
demo:
	@scripts/install-deps demo
	@echo "Building paddock"
	+@$(MAKE) --silent --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc)) all $(BUILD)/demo/attempt
	@echo "Booting a throwaway guest with no network card. This machine's kernel is left alone."
	@selftests/guest/boot --small $(if $(KERNEL),--kernel $(KERNEL)) -- selftests/demo/run
