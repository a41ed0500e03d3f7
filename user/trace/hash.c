// SPDX-License-Identifier: GPL-2.0
#include "trace/hash.h"

#define CASTAGNOLI 0x82f63b78

#ifdef __x86_64__
__attribute__((target("sse4.2"))) static uint32_t by_instruction(uint32_t word)
{
	return __builtin_ia32_crc32si(0, word);
}
#endif

uint32_t hash_block(uint64_t seed, uint64_t block)
{
	uint32_t word = seed ^ block;

#ifdef __x86_64__
	if (__builtin_cpu_supports("sse4.2"))
		return by_instruction(word);
#endif
	for (int bit = 0; bit < 32; bit++)
		word = word >> 1 ^ (word & 1 ? CASTAGNOLI : 0);
	return word;
}
