/* SPDX-License-Identifier: GPL-2.0 */
/* The sums of any number of ranks: in memory what a summary is in a file. */
#ifndef DIGEST_DIGEST_H
#define DIGEST_DIGEST_H

#include "analysis/digest/rows.h"
#include "trace/writer.h"

/* Rows refer to the modules of @trace. */
struct digest *digest_new(const struct mst_reader *trace);
void digest_free(struct digest *digest);

/* The census of a rank comes before its other rows. Texts are copied. */
void digest_add_census(struct digest *digest, const struct census *census);
void digest_add(struct digest *digest, enum sheet_id sheet, const void *row);
void digest_add_digest(struct digest *digest, const struct digest *more);
/* False if it is no table of a summary. */
bool digest_add_table(struct digest *digest, const struct mst_table *table);
/* Returns as the writer does. */
int digest_write(const struct digest *digest, struct mst_writer *writer);

/* It has no ids of spaces or threads, and so nothing to free. */
struct census digest_census(const struct digest *digest);
/* In the order in which they first came. */
const void *digest_rows(const struct digest *digest, enum sheet_id sheet,
			size_t *count);
/* The row to which @row would be added, or NULL. */
const void *digest_find(const struct digest *digest, enum sheet_id sheet,
			const void *row);
/* For sorting: without the bits that depend on the order of adding. */
double digest_rounded(double sum);
/* A copy of rows that start with a struct group_row, which the caller frees. */
void *digest_hottest_first(const struct digest *digest, enum sheet_id sheet,
			   size_t *count);

#endif
