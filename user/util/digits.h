/* SPDX-License-Identifier: GPL-2.0 */
/* For output of a line an access, which printf() makes several times slower. */
#ifndef UTIL_DIGITS_H
#define UTIL_DIGITS_H

#include <stdint.h>
#include <string.h>

#define DIGITS_SIZE 20

/* Pads with zeros to @width digits. Returns the end, with no zero byte. */
static inline char *put_digits(char *at, uint64_t number, unsigned int base,
			       int width)
{
	char digits[DIGITS_SIZE], *end = digits + DIGITS_SIZE, *first = end;

	do {
		*--first = "0123456789abcdef"[number % base];
		number /= base;
	} while (number || end - first < width);
	return mempcpy(at, first, end - first);
}

static inline char *put_decimal(char *at, uint64_t number)
{
	return put_digits(at, number, 10, 1);
}

static inline char *put_hex(char *at, uint64_t number)
{
	return put_digits(at, number, 16, 1);
}

#endif
