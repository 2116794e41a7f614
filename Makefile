# SPDX-License-Identifier: GPL-2.0-only
VERSION := 0.1.0
BUILD ?= build
CLANG ?= clang
BPFTOOL ?= $(or $(shell command -v bpftool),/usr/sbin/bpftool)
PKG_CONFIG ?= $(CROSS_COMPILE)pkg-config
ifdef CROSS_COMPILE
CC := $(CROSS_COMPILE)gcc
endif

# The kernel's name for the processor that $(CC) builds for.
PROCESSOR := $(patsubst x86_64,x86,$(patsubst aarch64,arm64,$(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))))
PROCESSOR_CFLAGS_x86 := -fcf-protection
# The matcher is built for BPF too, where char is signed.
PROCESSOR_CFLAGS_arm64 := -mbranch-protection=standard -fsigned-char

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Werror -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla
OWN_CPPFLAGS := -I. -I$(BUILD) -D_GNU_SOURCE -DPADDOCK_VERSION='"$(VERSION)"'
OWN_CFLAGS := -std=gnu11 $(PROCESSOR_CFLAGS_$(PROCESSOR))
BPF_CFLAGS := --target=bpf -mcpu=v3 -O2 -g -fno-strict-aliasing -Wall -Wextra -Werror -Wno-unused-parameter \
	-D__TARGET_ARCH_$(PROCESSOR) -I. -idirafter /usr/include/$(shell $(CC) -print-multiarch) -fdebug-prefix-map=$(CURDIR)=.
# See bpf-lsm/base/variants.h.
VARIANTS := paddock paddock_basic paddock_6_1 paddock_basic_6_1
variant_flags = $(if $(findstring _basic,$(1)),-DPD_BASIC) $(if $(findstring _6_1,$(1)),-DPD_FOR_6_1)

COMPILER_SOURCES := $(wildcard policy-compiler/*.c policy-compiler/*/*.c) $(BUILD)/shipped.c
COMPILER_LIBS := -lyaml
AGENT_SOURCES := $(wildcard userspace/agent/*.c)
COMMAND_SOURCES := $(filter-out $(AGENT_SOURCES),$(wildcard userspace/*.c userspace/*/*.c))
COMMAND_PACKAGES := libbpf json-c libcrypto libseccomp libsystemd
OBJECTS := $(patsubst %.c,$(BUILD)/objects/%.o,$(COMPILER_SOURCES) $(COMMAND_SOURCES))
AGENT_OBJECTS := $(patsubst %.c,$(BUILD)/objects/%.o,$(AGENT_SOURCES)) $(filter-out %/userspace/main.o,$(OBJECTS))
SHIPPED := $(sort $(wildcard policies/guards/*.yaml policies/guards/*/*.yaml policies/launchers/*.yaml policies/rule-sets/*.yaml))

.DELETE_ON_ERROR:
.PHONY: all clean

all: $(BUILD)/paddock

$(BUILD)/paddock: $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(COMPILER_LIBS) $(shell $(PKG_CONFIG) --libs $(COMMAND_PACKAGES))

# Only the Kubernetes image has it, so `make` does without libcurl.
$(BUILD)/paddock-agent: $(AGENT_OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(COMPILER_LIBS) $(shell $(PKG_CONFIG) --libs $(COMMAND_PACKAGES) libcurl)

$(BUILD)/objects/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(OWN_CFLAGS) $(OWN_CPPFLAGS) $(CPPFLAGS) $(WARNINGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/objects/userspace/loader/programs.o: $(VARIANTS:%=$(BUILD)/%.skel.h) $(BUILD)/programs_digest.h
$(BUILD)/objects/userspace/run/limits.o: $(BUILD)/egress.skel.h

$(BUILD)/shipped.c: scripts/embed-policies $(SHIPPED)
	@mkdir -p $(@D)
	scripts/embed-policies $(SHIPPED) >$@

$(VARIANTS:%=$(BUILD)/%.debug.bpf.o): $(BUILD)/%.debug.bpf.o: bpf-lsm/paddock.bpf.c $(wildcard bpf-lsm/*.h bpf-lsm/*/*.h)
	@mkdir -p $(@D)
	$(CLANG) $(BPF_CFLAGS) $(call variant_flags,$*) -c -o $@ $<
	$(if $(SOURCE_LINES),,scripts/drop-line-info $@)

# Linking drops DWARF and keeps BTF.
$(VARIANTS:%=$(BUILD)/%.bpf.o): %.bpf.o: %.debug.bpf.o
	$(BPFTOOL) gen object $@ $<

$(VARIANTS:%=$(BUILD)/%.skel.h): $(BUILD)/%.skel.h: $(BUILD)/%.bpf.o
	$(BPFTOOL) gen skeleton $< name $*_bpf >$@

# It tells one build's programs from another's, so a change to any variant must change it.
$(BUILD)/programs_digest.h: $(VARIANTS:%=$(BUILD)/%.bpf.o)
	cat $^ | sha256sum | sed -E 's/(.{16}).*/#define PD_PROGRAMS_DIGEST "\1"/' >$@

$(BUILD)/egress.skel.h: bpf-lsm/egress.bpf.c
	@mkdir -p $(@D)
	$(CLANG) $(BPF_CFLAGS) -c -o $(BUILD)/egress.debug.bpf.o $<
	$(BPFTOOL) gen object $(BUILD)/egress.bpf.o $(BUILD)/egress.debug.bpf.o
	$(BPFTOOL) gen skeleton $(BUILD)/egress.bpf.o name paddock_egress >$@

clean:
	rm -rf $(BUILD)

-include $(sort $(OBJECTS:.o=.d) $(AGENT_OBJECTS:.o=.d))
-include $(wildcard selftests/*.mk packaging/*.mk)
