// SPDX-License-Identifier: GPL-2.0-only
/* Root, with every capability, tries each route in routes/ to a decoy that its boundary forbids. */
#include "selftests/kernel/support/trial.h"

#define LEAST_ROUTES 200

int main(int argc, char **argv)
{
	return trials_main(argc, argv, LEAST_ROUTES);
}
