// SPDX-License-Identifier: GPL-2.0
/* Usage: group-limits LIST ROOT. Prints the bytes and the CPUs, or -1 for none. */
#include <stdio.h>

#include "util/room.h"

int main(int argc, char **argv)
{
	struct group_limits limits;

	if (argc != 3)
		return 2;
	limits = group_limits_of(argv[1], argv[2]);
	printf("%lld %lld\n", (long long)limits.memory, (long long)limits.cpus);
	return 0;
}
