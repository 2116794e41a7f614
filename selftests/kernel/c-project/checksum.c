// SPDX-License-Identifier: GPL-2.0-only
#include "checksum.h"

#define MODULUS 65521

unsigned adler32(const char *text)
{
	unsigned low = 1, high = 0;

	for (; *text; text++) {
		low = (low + (unsigned char)*text) % MODULUS;
		high = (high + low) % MODULUS;
	}
	return high << 16 | low;
}
