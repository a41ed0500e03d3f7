/* SPDX-License-Identifier: GPL-2.0 */
/* A built-in workload whose every load is known, for `doctor --verify`. */
#ifndef MSCTL_WALK_H
#define MSCTL_WALK_H

#include <stdbool.h>
#include <stdint.h>

/*
 * Walks for about a second, and returns the number of loads; 0 with errno set if
 * it cannot. With @feeds_model it tells the hardware model of each.
 */
uint64_t walk_run(bool feeds_model);

/* Whether @address lies in the memory that the walk reads. */
bool walk_covers(uint64_t address);
/* Whether it is one of those that it reads: an eighth of the words there. */
bool walk_reads(uint64_t address);
/* What it reads after @address. */
uint64_t walk_next(uint64_t address);
/* Whether this offset in msctl's own file is in the walk's code. */
bool walk_has_code_at(uint64_t offset);

#endif
