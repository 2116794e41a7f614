# SPDX-License-Identifier: GPL-2.0-only
# A small project for a job to build: a library, and a test that is linked with it.
.PHONY: test
test: check
	./check

check: check.o libchecksum.a

libchecksum.a: checksum.o
	$(AR) rcs $@ $^
