/* SPDX-License-Identifier: GPL-2.0 */
/* A chunk of data on its way to records. It needs nothing of other chunks. */
#ifndef TRACE_PARCEL_H
#define TRACE_PARCEL_H

#include "trace/accesses.h"
#include "trace/chunk.h"
#include "trace/threads.h"

struct parcel {
	/* For the reader to set. */
	struct parcel *next;
	struct parcel **spares; /* where it goes when nobody holds it */
	unsigned int nr_holders;
	void *ticket; /* while a helper has it */
	uint64_t offset;
	struct chunk_header header;
	struct buffer stored;
	struct mst_snapshot snapshot;

	ZSTD_DCtx *zstd;
	struct buffer raw;
	struct cursor sections[NR_SECTIONS];
	struct predictor predictor;
	struct mst_window last_window;
	int error; /* after the records that are ready */

	/* The ready records, then the place where each later one is made. */
	struct decoded *records;
	size_t nr_ready;
	size_t nr_taken;
	uint32_t *site;
	uint64_t *addr;
	size_t nr_accesses;
	bool has_room; /* for ready records */
	struct pool ready_lists;
	struct pool passing_lists;
};

/* NULL if memory ran out. */
struct parcel *parcel_new(bool decodes_ahead);
/* Unpacks a parcel's chunk, and gets as many records ready as have room. */
void parcel_open(void *argument);
/* As mst_next(), but damage may also be -EINVAL. */
int parcel_next(struct parcel *parcel, const struct mst_record **record);
/* Whether @record is the latest, and was one of the ready ones. */
bool parcel_keeps(const struct parcel *parcel, const struct mst_record *record);
void parcel_free(struct parcel *parcel);

#endif
