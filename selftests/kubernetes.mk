# SPDX-License-Identifier: GPL-2.0-only
# A real cluster in guests: too slow for `make test`.

.PHONY: test-kubernetes
test-kubernetes:
	@scripts/install-deps test
	$(MAKE) image manifest
	selftests/kubernetes/run $(addprefix --kernel=,$(KERNEL)) $(TEST)
