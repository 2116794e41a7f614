# SPDX-License-Identifier: GPL-2.0-only
# A one-node cluster in a guest: too slow for `make test`.

.PHONY: test-kubernetes
test-kubernetes:
	@scripts/install-deps test
	$(MAKE) all image
	selftests/kubernetes/run $(or $(KERNEL),6.1) $(BUILD)/paddock-image.tar
