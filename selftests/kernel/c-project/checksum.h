/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CHECKSUM_H
#define CHECKSUM_H

unsigned adler32(const char *text);

#endif
