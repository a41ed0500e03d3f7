// SPDX-License-Identifier: GPL-2.0
#include "msctl/commands.h"

int cmd_instrument(int argc, char **argv)
{
	(void)argc;
	message("%s is not available in this version", argv[0]);
	return EXIT_USAGE;
}
