// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "msctl/commands.h"
#include "msctl/sizes.h"

#define BLOCK_MAX (UINT64_C(1) << 40)

uint64_t parse_size(const char *text)
{
	static const char units[] = "kKmMgG";
	size_t digits = strspn(text, "0123456789");
	uint64_t size = strtoull(text, NULL, 10);
	const char *unit = strchr(units, text[digits]);

	if (!digits || !unit || size > UINT32_MAX)
		return 0;
	if (!*unit)
		return size;
	if (text[digits + 1] && strcmp(text + digits + 1, "iB") != 0)
		return 0;
	return size << 10 * ((unit - units) / 2 + 1);
}

int take_block_option(const char *command, const char *text,
		      unsigned int *shift)
{
	uint64_t bytes = parse_size(text);

	if (!bytes || bytes & (bytes - 1) || bytes > BLOCK_MAX)
		return usage_error(
			command,
			"--block needs a power of two, such as 64, 4k or 2M, not '%s'",
			text);
	*shift = __builtin_ctzll(bytes);
	return 0;
}
