/* SPDX-License-Identifier: GPL-2.0 */
/* For sorted arrays. */
#ifndef UTIL_ORDER_H
#define UTIL_ORDER_H

#include <stddef.h>

/* As qsort() wants it. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/*
 * The first index @i below @count for which @condition holds, or else @count.
 * It must hold for every later one too, as this is a binary search.
 */
#define FIRST_WHERE(i, count, condition)                                       \
	({                                                                     \
		size_t low_ = 0, high_ = (count);                              \
                                                                               \
		while (low_ < high_) {                                         \
			size_t(i) = low_ + (high_ - low_) / 2;                 \
                                                                               \
			if (condition)                                         \
				high_ = (i);                                   \
			else                                                   \
				low_ = (i) + 1;                                \
		}                                                              \
		low_;                                                          \
	})

#endif
