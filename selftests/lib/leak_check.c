// SPDX-License-Identifier: GPL-2.0-only
/* The harness ends each test with _exit(), which skips the leak check. Host tests link with --wrap=_exit. */
#include <sanitizer/lsan_interface.h>

void __real__exit(int status);

void __wrap__exit(int status)
{
	__lsan_do_leak_check();
	__real__exit(status);
}
