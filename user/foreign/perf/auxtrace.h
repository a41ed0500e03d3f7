/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The hardware trace of a perf.data file, from AUXTRACE records and from AUX
 * samples: finds the ring, the thread and the gaps of each piece of Intel PT.
 */
#ifndef FOREIGN_PERF_AUXTRACE_H
#define FOREIGN_PERF_AUXTRACE_H

#include "foreign/perf/input.h"
#include "foreign/perf/places.h"

struct perf_aux_reader;

struct perf_aux_reader *perf_aux_new(struct foreign *in,
				     const struct perf_header *header,
				     struct perf_places *places);
void perf_aux_free(struct perf_aux_reader *aux);

/* These three take perf's records as they lie in the file. */
void perf_aux_add_info(struct perf_aux_reader *aux, struct perf_bytes record);
/* Returns 0, or what foreign_fail() did. */
int perf_aux_add_trace(struct perf_aux_reader *aux, struct perf_input *input,
		       struct perf_bytes record);
void perf_aux_end_round(struct perf_aux_reader *aux);

/* Takes the kernel's records in time order; a sample stands for @unit. */
void perf_aux_apply(struct perf_aux_reader *aux,
		    const struct perf_record *record, enum mst_unit unit);

/* Trace waits for the records that explain it. True if too much does. */
bool perf_aux_is_full(const struct perf_aux_reader *aux);
/* Decodes what has waited in vain. Call it when no record is due. */
void perf_aux_settle(struct perf_aux_reader *aux);

/* Decodes the rest, and reports. Returns the number of accesses. */
uint64_t perf_aux_finish(struct perf_aux_reader *aux);

/*
 * For a file with no accesses: says what trace it holds and what to do, through
 * foreign_fail(). Returns 0 if it holds none. @samples describes its samples.
 */
int perf_aux_explain(const struct perf_aux_reader *aux, const char *samples);

#endif
