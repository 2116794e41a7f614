# SPDX-License-Identifier: GPL-2.0-only
# The benchmark. docs/performance.md has the method and the current figures.

BENCH_KERNELS := 6.1 6.12 newest

$(BUILD)/selftests/bench/measure: $(wildcard selftests/bench/*.[ch])
	@mkdir -p $(@D)
	$(CC) -std=gnu11 $(OWN_CPPFLAGS) $(WARNINGS) -O2 -o $@ $(filter %.c,$^)

.PHONY: bench bench-tools bench-here
bench-tools: all $(BUILD)/selftests/bench/measure

bench:
	@scripts/install-deps test
	+@$(MAKE) --no-print-directory bench-tools
	@selftests/bench/run $(or $(KERNEL),$(BENCH_KERNELS))

# Loads paddock into this machine's own kernel, to get real times.
bench-here: bench-tools
	selftests/bench/calls.py
