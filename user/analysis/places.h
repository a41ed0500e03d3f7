/* SPDX-License-Identifier: GPL-2.0 */
/* The function and the line of a site: keys to group by, and names to show. */
#ifndef ANALYSIS_PLACES_H
#define ANALYSIS_PLACES_H

#include "analysis/view.h"
#include "util/texts.h"

/* A site to be named. In a ranking, it stands for its group. */
struct rank {
	const struct context *context;
	const struct group *group; /* NULL outside a ranking */
	const struct mst_site *site; /* the hottest */
	const char *module; /* its path, or NULL */
	void *state; /* the grouping's */
	const struct group_row *summed; /* NULL unless it comes from a digest */
};

/* Both give the path, or NULL. */
const char *module_path(const struct mst_reader *trace,
			const struct mst_site *site);
const char *site_module(const struct context *context,
			const struct mst_site *site);
uint64_t function_key(const struct mst_site *site, const char *module);
uint64_t line_key(const struct mst_site *site, const char *module);
struct rank rank_of_site(const struct context *context, uint32_t id);
struct rank rank_of_place(const struct context *context,
			  const struct mst_site *site);

/* One cell each. A function with no name is called "[module]". */
void rank_add_function(struct table *table, const struct rank *rank);
void rank_add_line(struct table *table, const struct rank *rank);
/* "file:line", or else "module+offset". */
void rank_add_place(struct table *table, const struct rank *rank);

/* The trace's functions, numbered from 0. */
struct function_ids {
	uint32_t *of_site;
	uint32_t *a_site; /* of each function */
	uint32_t count;
};

struct function_ids function_ids_of(const struct context *context);
void function_ids_free(struct function_ids *functions);

#endif
