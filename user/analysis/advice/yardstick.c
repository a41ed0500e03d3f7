// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdlib.h>

#include "analysis/advice/yardstick.h"

#define COMMON_L1_BYTES (32 << 10)
#define COMMON_L2_BYTES (1 << 20)
#define COMMON_PAGE_BYTES 4096
#define COMMON_TLB_ENTRIES 2048
#define LINE_SHIFT_MIN 5
#define LINE_SHIFT_MAX 8
#define L1_BYTES_MIN (8 << 10)
#define L1_BYTES_MAX (128 << 10)

/* Returns 0 unless a size is followed by @end, which it passes. */
static uint64_t take_size(const char **text, char end)
{
	char *rest;
	uint64_t size = strtoull(*text, &rest, 10);
	int unit = tolower((unsigned char)*rest);

	if (size > UINT32_MAX)
		return 0;
	if (unit == 'k' || unit == 'm') {
		size <<= unit == 'k' ? 10 : 20;
		rest++;
	}
	*text = rest + 1;
	return *rest == end ? size : 0;
}

static bool parse_caches(const char *text, struct yardstick *yardstick)
{
	yardstick->l1_bytes = take_size(&text, ',');
	if (yardstick->l1_bytes < L1_BYTES_MIN ||
	    yardstick->l1_bytes > L1_BYTES_MAX)
		return false;
	yardstick->l2_bytes = take_size(&text, '\0');
	return yardstick->l2_bytes > yardstick->l1_bytes;
}

static const char *check_caches(const char *text)
{
	struct yardstick yardstick;

	return parse_caches(text, &yardstick) ?
		       NULL :
		       "a size from 8k to 128k and a larger one, such as 48k,2M";
}

const struct setting caches_setting = {
	.name = "caches",
	.argument = "L1,L2",
	.help = "advice: judge by these cache sizes, not the recorded machine's",
	.check = check_caches,
};

struct yardstick yardstick_of(const struct context *context)
{
	const char *given = setting_text(context->options, &caches_setting);
	const struct machine *machine = &context->machine;
	struct yardstick yardstick = {
		.l1_bytes = COMMON_L1_BYTES,
		.l2_bytes = COMMON_L2_BYTES,
		.line_bytes = UINT64_C(1) << context->options->block_shift,
		.page_bytes = machine->page_bytes ?: COMMON_PAGE_BYTES,
		.tlb_entries = machine->tlb_entries[1] ?: COMMON_TLB_ENTRIES,
		.origin = "assumed",
	};

	if (given) {
		parse_caches(given, &yardstick);
		yardstick.origin = "given";
	} else if (machine->cache_bytes[0] && machine->cache_bytes[1]) {
		yardstick.l1_bytes = machine->cache_bytes[0];
		yardstick.l2_bytes = machine->cache_bytes[1];
		yardstick.origin = "recorded";
	}
	return yardstick;
}

bool blocks_are_lines(const struct context *context)
{
	unsigned int shift = context->options->block_shift;

	return shift >= LINE_SHIFT_MIN && shift <= LINE_SHIFT_MAX;
}
