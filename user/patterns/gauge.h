/* SPDX-License-Identifier: GPL-2.0 */
/* The reuse and line use of a run of addresses, in bounded memory. */
#ifndef PATTERNS_GAUGE_H
#define PATTERNS_GAUGE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LINE_SHIFT 6
#define LINE_BYTES (1 << LINE_SHIFT)
/*
 * A hashed subset stands for all lines if there are more than the most, or more
 * than a few once they have had this many accesses.
 */
#define GAUGE_LINES_MAX 8192
#define GAUGE_LINES_FEW 512
#define GAUGE_ACCESSES 32768
/* Bin 0 holds distance 0, and bin n those below 2^n; the last has no end. */
#define REUSE_BINS 28

/* All zero is unknown. Sums, so those of several threads can be added. */
struct locality {
	double accesses;
	double lines; /* which is also the number of first uses */
	double used_bytes; /* distinct */
	double reuses[REUSE_BINS]; /* by the other lines touched in between */
	bool is_estimate;
};

/* For accesses of @size bytes. */
struct gauge *gauge_new(uint32_t size);
void gauge_add(struct gauge *gauge, const uint64_t *addr, size_t count);
/* Adds what it has measured to @sum. */
void gauge_read(struct gauge *gauge, struct locality *sum);
void gauge_free(struct gauge *gauge);

double locality_line_use(const struct locality *locality);
/* The share of accesses in these bins, inclusive. */
double locality_share(const struct locality *locality, int first, int last);

#endif
