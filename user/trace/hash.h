/* SPDX-License-Identifier: GPL-2.0 */
/* MST_HASH_CRC32C_LOW, which selects the blocks of a hashed stream. */
#ifndef TRACE_HASH_H
#define TRACE_HASH_H

#include <stdbool.h>
#include <stdint.h>

/* As the crc32 instruction: reflected, and inverted neither before nor after. */
uint32_t hash_block(uint64_t seed, uint64_t block);

static inline bool hash_selects(uint32_t hash, double rate)
{
	return hash < rate * 0x1p32;
}

#endif
