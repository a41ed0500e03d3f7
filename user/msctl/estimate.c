// SPDX-License-Identifier: GPL-2.0
#include "msctl/commands.h"

int cmd_estimate(int argc, char **argv)
{
	(void)argc;
	return usage_error(*argv, "not available in this version");
}
