// SPDX-License-Identifier: GPL-2.0-only
#include "checksum.h"

#include <stdio.h>

int main(void)
{
	if (adler32("") != 1 || adler32("Wikipedia") != 0x11e60398)
		return 1;
	puts("all checksums are right");
	return 0;
}
