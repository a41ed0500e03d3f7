// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "msctl/commands.h"

int cmd_diff(int argc, char **argv)
{
	(void)argc;
	(void)argv;
	return puts("Usage: msctl diff A B\nCompare two runs.") < 0;
}
