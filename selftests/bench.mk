# SPDX-License-Identifier: GPL-2.0-only
# The benchmark. docs/performance.md has the method and the current figures.

BENCH_KERNELS := 6.1 6.12 newest

$(BUILD)/selftests/bench/measure: $(wildcard selftests/bench/*.[ch])
	@mkdir -p $(@D)
	$(CC) -std=gnu11 $(OWN_CPPFLAGS) $(WARNINGS) -O2 -o $@ $(filter %.c,$^)

.PHONY: bench bench-rows bench-tools bench-here
bench-tools: all $(BUILD)/selftests/bench/measure

bench:
	@scripts/install-deps test
	+@$(MAKE) --no-print-directory bench-tools
	@selftests/bench/run $(or $(KERNEL),$(BENCH_KERNELS))

# Prints the rows that match ROWS, and leaves the manual alone.
bench-rows: bench-tools
	selftests/guest/boot --kernel $(or $(KERNEL),6.12) --icount --cpus 1 -- selftests/bench/calls.py --only '$(ROWS)'

# Loads paddock into this machine's own kernel, to get real times.
bench-here: bench-tools
	selftests/bench/calls.py
