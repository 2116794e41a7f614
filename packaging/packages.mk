# SPDX-License-Identifier: GPL-2.0-only
# `make deb` and `make rpm`. `scripts/install-deps package` installs what they need.

.PHONY: deb rpm
deb rpm:
	packaging/build-package $@ $(VERSION) $(BUILD)
