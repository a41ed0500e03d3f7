/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the member of a type's tree that some bytes lie in. */
#ifndef UTIL_LAYOUT_H
#define UTIL_LAYOUT_H

#include <memsamp/model.h>

#define LAYOUT_DEPTH_MAX 12

/* Indices of fields, from the type itself inwards. */
struct member_path {
	uint32_t depth; /* of the innermost; 0 if that is the type */
	uint32_t at[LAYOUT_DEPTH_MAX + 1];
	uint32_t last; /* the innermost, or the last sibling that is covered */
	uint64_t offset; /* in one element of the innermost */
};

/* The bytes lie at @offset, plus any multiple of @step. */
struct member_query {
	uint64_t offset;
	uint64_t step;
	uint64_t size;
};

/* False if different multiples could lead to different members. */
bool layout_find(const struct mst_field *fields, struct member_query query,
		 struct member_path *path);
/* As "type.outer.inner", or "type.first..last". The caller frees it. */
char *layout_name(const struct mst_field *fields,
		  const struct member_path *path);

#endif
