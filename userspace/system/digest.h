/* SPDX-License-Identifier: GPL-2.0-only */
/* SHA-256. The process ends if libcrypto cannot compute it. */
#ifndef PADDOCK_SYSTEM_DIGEST_H
#define PADDOCK_SYSTEM_DIGEST_H

#include <stddef.h>
#include <stdint.h>

struct pd_digest {
	char hex[65];
};

struct pd_digest pd_digest_of(const void *bytes, size_t length);
/* Reads at most `length` bytes, so that a file that keeps growing cannot hold it up. Returns 0 or -errno. */
int pd_digest_file(int fd, uint64_t length, struct pd_digest *digest);

#endif
