/* SPDX-License-Identifier: GPL-2.0 */
/* For output of a line an access, which printf() makes several times slower. */
#ifndef UTIL_DIGITS_H
#define UTIL_DIGITS_H

#include <endian.h>
#include <stdint.h>
#include <string.h>

/* Any of these may write this many bytes, however few the number takes. */
#define DIGITS_SIZE 20

/* Returns the end, with no zero byte. */
static inline char *put_decimal(char *at, uint64_t number)
{
	char *end = at + 1;

	for (uint64_t power = 1; power <= number / 10; power *= 10)
		end++;
	for (char *digit = end; digit > at; number /= 10)
		*--digit = '0' + number % 10;
	return end;
}

/* Spreads the nibbles over bytes, and turns all eight into digits at once. */
static inline void put_eight_hex(char *at, uint32_t number)
{
	const uint64_t ones = UINT64_C(0x0101010101010101);
	uint64_t x = number;

	x = (x | x << 16) & UINT64_C(0x0000ffff0000ffff);
	x = (x | x << 8) & UINT64_C(0x00ff00ff00ff00ff);
	x = (x | x << 4) & 0xf * ones;
	x += '0' * ones + ((x + 6 * ones) >> 4 & ones) * ('a' - '0' - 10);
	x = htobe64(x);
	memcpy(at, &x, sizeof(x));
}

/* Pads with zeros to @width digits, 16 at most. */
static inline char *put_padded_hex(char *at, uint64_t number, int width)
{
	int count = (67 - __builtin_clzll(number | 1)) / 4;

	count = count > width ? count : width;
	number <<= 64 - 4 * count;
	put_eight_hex(at, number >> 32);
	put_eight_hex(at + 8, number);
	return at + count;
}

static inline char *put_hex(char *at, uint64_t number)
{
	return put_padded_hex(at, number, 1);
}

#endif
