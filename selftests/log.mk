# SPDX-License-Identifier: GPL-2.0-only
# The parts of the log that host tests link. This file is read before tests.mk, so its names are not yet defined.

$(BUILD)/selftests/host/since_test: $(BUILD)/selftests/sanitized/userspace/log/since.o
