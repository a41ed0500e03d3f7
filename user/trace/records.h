/* SPDX-License-Identifier: GPL-2.0 */
/* The fields of each kind of record, in file order. New ones go at the end. */
#ifndef TRACE_RECORDS_H
#define TRACE_RECORDS_H

#include <memsamp/model.h>

#include "trace/coder.h"
#include "trace/format.h"

/* Sets @coder to read the next record of @sections. Returns its tag, or 0. */
uint64_t open_record(struct coder *coder, struct cursor sections[NR_SECTIONS],
		     const struct id_counts *defined, struct pool *pool);

void code_info(struct coder *coder, struct mst_info *info);
void code_module(struct coder *coder, struct mst_module *module);
void code_code_block(struct coder *coder, struct mst_code_block *block);
void code_table(struct coder *coder, struct mst_table *table);
void code_index_entry(struct coder *coder, struct index_entry *entry);

/* @last is the one before in the same chunk, or all zero. */
void code_site(struct coder *coder, struct mst_site *site,
	       const struct mst_site *last);
/* All but the site and address columns. */
void code_window(struct coder *coder, struct mst_window *window,
		 const struct mst_window *last);
/* What comes before the window in a hashed record. */
void code_hashed(struct coder *coder, struct mst_hashed *hashed);

/* False for a type of event that this version does not know. */
bool code_event(struct coder *coder, struct mst_event *event);

#endif
