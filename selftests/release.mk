# SPDX-License-Identifier: GPL-2.0-only
# Builds an earlier commit from git, for the tests of upgrading and compatibility. lib/release.py names it.

# Every guest gets a copy of the build directory, so only what the tests use is kept.
$(BUILD)/release/%/paddock:
	rm -rf $(@D)
	mkdir -p $(@D)/tree
	git archive --output=$(@D)/tree.tar $*
	tar -xf $(@D)/tree.tar -C $(@D)/tree
	$(MAKE) -C $(@D)/tree BUILD=build
	mv $(@D)/tree/policies $(@D)/tree/build/paddock $(@D)
	rm -r $(@D)/tree $(@D)/tree.tar

.PHONY: layout-record
layout-record:
	PYTHONPATH=selftests/lib selftests/layouts/records.py
