# SPDX-License-Identifier: GPL-2.0-only
# Builds and runs the tests. Included by the top-level Makefile; docs/testing.md has the conventions.

TEST_BUILD := $(BUILD)/selftests
KSELFTEST := $(TEST_BUILD)/kselftest
HARNESS := $(KSELFTEST)/kselftest_harness.h

# The harness is a system header, so that its code is not held to our warnings.
TEST_CPPFLAGS := -I. -I$(BUILD) -D_GNU_SOURCE -isystem $(KSELFTEST)
# Its fixture macros define functions that have no prototype and need not use their parameters.
TEST_CFLAGS = $(OWN_CFLAGS) -O1 -g -pthread $(WARNINGS) -Wno-missing-prototypes -Wno-missing-declarations -Wno-unused-parameter
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

test_programs = $(patsubst selftests/%.c,$(TEST_BUILD)/%,$(wildcard selftests/$(1)/*_test.c))
sanitized_objects = $(patsubst %.c,$(TEST_BUILD)/sanitized/%.o,$(1))
plain_objects = $(patsubst %.c,$(TEST_BUILD)/plain/%.o,$(1))

HOST_TESTS := $(call test_programs,host)
HOST_SUPPORT := $(call sanitized_objects,$(COMPILER_SOURCES) selftests/lib/leak_check.c \
	$(wildcard selftests/host/support/*.c))
KERNEL_TESTS := $(call test_programs,kernel)
KERNEL_SUPPORT := $(call plain_objects,$(wildcard selftests/kernel/support/*.c))
TOOL_32BIT := $(TEST_BUILD)/tools/call_32bit
TEST_TOOLS := $(filter-out $(TOOL_32BIT), \
	$(patsubst selftests/kernel/%.c,$(TEST_BUILD)/%,$(wildcard selftests/kernel/tools/*.c)))

$(HARNESS):
	@mkdir -p $(@D)
	@harness=$$(selftests/guest/kselftest) && cp -r "$$harness/." $(@D)

$(TEST_BUILD)/sanitized/%.o: %.c | $(HARNESS)
	@mkdir -p $(@D)
	$(CC) $(TEST_CPPFLAGS) $(TEST_CFLAGS) $(SANITIZERS) -MMD -MP -c -o $@ $<

$(TEST_BUILD)/plain/%.o: %.c | $(HARNESS)
	@mkdir -p $(@D)
	$(CC) $(TEST_CPPFLAGS) $(TEST_CFLAGS) -MMD -MP -c -o $@ $<

$(HOST_TESTS): $(TEST_BUILD)/%: $(TEST_BUILD)/sanitized/selftests/%.o $(HOST_SUPPORT)
	@mkdir -p $(@D)
	$(CC) $(TEST_CFLAGS) $(SANITIZERS) -Wl,--wrap=_exit -o $@ $^ $(COMPILER_LIBS) $(TEST_LIBS)

$(KERNEL_TESTS): $(TEST_BUILD)/%: $(TEST_BUILD)/plain/selftests/%.o $(KERNEL_SUPPORT)
	@mkdir -p $(@D)
	$(CC) $(TEST_CFLAGS) -o $@ $^ $(TEST_LIBS) -ljson-c

$(TEST_BUILD)/kernel/containment_test: $(call plain_objects,$(wildcard selftests/kernel/routes/*.c))

$(TEST_BUILD)/host/learn_test: $(call sanitized_objects,$(addprefix userspace/learn/,carry_over.c host_names.c inference.c names.c \
	paths.c proposal.c proposal_text.c uses.c widening.c))
$(TEST_BUILD)/host/dns_test: $(call sanitized_objects,$(wildcard selftests/reference/*.c))
$(TEST_BUILD)/host/dns_test: TEST_LIBS := -lresolv
$(TEST_BUILD)/host/quota_test: $(call sanitized_objects,userspace/users/quota.c)
$(TEST_BUILD)/host/since_test: $(call sanitized_objects,userspace/log/since.c)
$(TEST_BUILD)/host/annex_test $(TEST_BUILD)/host/property_test $(TEST_BUILD)/host/rows_test: \
	$(call sanitized_objects,$(wildcard selftests/reference/*.c))
$(TEST_BUILD)/kernel/property_test: $(call plain_objects,$(wildcard selftests/reference/*.c))

$(TEST_TOOLS): $(TEST_BUILD)/%: $(TEST_BUILD)/plain/selftests/kernel/%.o
	@mkdir -p $(@D)
	$(CC) $(TEST_CFLAGS) -o $@ $^ $(TEST_LIBS)

CFLAGS_32BIT_x86 := --target=i386-linux-gnu -idirafter /usr/include/x86_64-linux-gnu
CFLAGS_32BIT_arm64 := --target=armv7-linux-gnueabi -marm -isystem /usr/arm-linux-gnueabi/include

$(TOOL_32BIT): selftests/kernel/tools/call_32bit.c
	@mkdir -p $(@D)
	$(CLANG) $(CFLAGS_32BIT_$(PROCESSOR)) --ld-path=$(CROSS_COMPILE)ld -O1 -Wall -Wextra -Werror -fno-pic \
		-fomit-frame-pointer -ffreestanding -nostdlib -static -o $@ $<

$(TEST_BUILD)/kernel/containment_test: | $(TOOL_32BIT)

# Such a tool runs under a boundary that allows no library.
$(TEST_BUILD)/tools/%_static: TEST_LIBS += -static
$(TEST_BUILD)/tools/neighbour: TEST_LIBS += -lbpf

-include $(shell find $(TEST_BUILD) -name '*.d' 2>/dev/null)

.PHONY: test-harness test-tools selftests test test-ports test-all lint
test-harness: $(HARNESS)
test-tools: test-harness $(TEST_TOOLS) $(BUILD)/paddock-agent
selftests: all test-tools $(HOST_TESTS) $(KERNEL_TESTS)

# The runner builds what the chosen tests need, once the compilers are sure to be there.
RUNNER_OPTIONS = $(addprefix --kernel=,$(KERNEL)) $(addprefix --debian=,$(DEBIAN))

test:
	@scripts/install-deps test
	+@selftests/run $(RUNNER_OPTIONS) $(TEST)

test-ports test-all:
	@scripts/install-deps ports
	+@selftests/run $(RUNNER_OPTIONS) $(if $(filter test-all,$@),--all $(TEST),$(or $(TEST),ports))

lint:
	+@selftests/run lint
