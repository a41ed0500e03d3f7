// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "x86/access.h"

int64_t x86_bit_word_offset(uint64_t bit, unsigned int size)
{
	unsigned int unused = 64 - 8 * size;

	return ((int64_t)(bit << unused) >> unused >> 3) & -(int64_t)size;
}

static int64_t vector_element(const void *vector, size_t size, size_t lane)
{
	const char *element = (const char *)vector + lane * size;
	int32_t narrow;
	int64_t wide;

	if (size == sizeof(narrow)) {
		memcpy(&narrow, element, sizeof(narrow));
		return narrow;
	}
	memcpy(&wide, element, sizeof(wide));
	return wide;
}

unsigned int x86_lane_addresses(const struct x86_access *access,
				struct x86_values values, uint64_t mask,
				const void *vector,
				uint64_t addresses[X86_LANES_MAX])
{
	unsigned int count = 0;

	for (unsigned int lane = 0; lane < access->lanes; lane++) {
		uint64_t element = 0;

		if (!(mask >> lane & 1))
			continue;
		if (access->form == FORM_GATHER)
			values.index = vector_element(vector,
						      access->index_size, lane);
		else
			element = access->form == FORM_PACKED ? count : lane;
		addresses[count++] =
			x86_address(access, values) + element * access->size;
	}
	return count;
}

bool x86_is_constant(const struct x86_access *access)
{
	return access->form == FORM_PLAIN && access->mem.index == NO_REG &&
	       (access->mem.base == NO_REG || access->mem.base == RSP);
}
