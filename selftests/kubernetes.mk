# SPDX-License-Identifier: GPL-2.0-only
# A real cluster in guests: too slow for `make test`.

.PHONY: test-kubernetes test-agent-scale
test-kubernetes: $(if $(TEST),,test-agent-scale)
	@scripts/install-deps test
	$(MAKE) image manifest
	selftests/kubernetes/run $(addprefix --kernel=,$(KERNEL)) $(TEST)

test-agent-scale:
	@scripts/install-deps test
	$(MAKE) all $(BUILD)/paddock-agent
	for kernel in $(or $(KERNEL),6.12 newest); do \
		selftests/guest/boot --kernel $$kernel --icount --cpus 1 --timeout 3600 -- \
			env PYTHONPATH=selftests/lib selftests/kubernetes/agent_scale.py || exit; \
	done
