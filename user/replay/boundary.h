/* SPDX-License-Identifier: GPL-2.0 */
/* Spatter's rule, which suites are written for and replayed by. */
#ifndef REPLAY_BOUNDARY_H
#define REPLAY_BOUNDARY_H

#include <stddef.h>
#include <stdint.h>

/* Unless an entry sets a boundary, its indices are taken modulo this. */
static inline uint64_t default_boundary(size_t nr_entries)
{
	return UINT64_C(4062499999) / nr_entries;
}

#endif
