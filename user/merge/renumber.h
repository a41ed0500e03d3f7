/* SPDX-License-Identifier: GPL-2.0 */
/* Takes the definitions and records of one file after another into one trace. */
#ifndef MERGE_RENUMBER_H
#define MERGE_RENUMBER_H

#include <memsamp/trace.h>

/* Definitions go to @merged, and last until renumber_free(). */
struct renumber *renumber_new(struct mst_reader *merged);
void renumber_free(struct renumber *renumber);

/* Turns to the next file, whose times are to be @shift_ns later. */
void renumber_begin(struct renumber *renumber, const struct mst_reader *input,
		    uint64_t shift_ns);
/*
 * Replaces *@record with one that lasts until the next call, and no longer than
 * it. Returns as mst_define_site() does.
 */
int renumber_record(struct renumber *renumber,
		    const struct mst_record **record);

#endif
