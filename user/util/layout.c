// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "util/alloc.h"
#include "util/layout.h"

#define NAME_SIZE 512

static bool overlaps(const struct mst_field *field,
		     const struct member_query *query)
{
	if (query->offset < field->offset)
		return field->offset - query->offset < query->size;
	return !field->size || query->offset - field->offset < field->size;
}

/* Returns the first member of @parent that the bytes overlap, or 0. */
static uint32_t find_members(const struct mst_field *fields, uint32_t parent,
			     const struct member_query *query, uint32_t *last)
{
	uint32_t end = parent + fields[parent].nr_descendants, first = 0;

	for (uint32_t i = parent + 1; i <= end;
	     i += 1 + fields[i].nr_descendants) {
		if (!overlaps(&fields[i], query))
			continue;
		first = first ? first : i;
		*last = i;
	}
	return first;
}

static bool enter_array(const struct mst_field *array, bool is_member,
			struct member_query *query)
{
	/* The -1 of b[i - 1] is compiled into an offset in what lies before b. */
	if (query->step && is_member && array->size &&
	    query->offset >= array->size / 2)
		return false;
	if (query->step % array->element_size == 0)
		query->step = 0;
	query->offset %= array->element_size;
	return true;
}

bool layout_find(const struct mst_field *fields, struct member_query query,
		 struct member_path *path)
{
	*path = (struct member_path){ 0 };
	while (path->depth < LAYOUT_DEPTH_MAX) {
		uint32_t at = path->at[path->depth], first;
		uint64_t element = fields[at].element_size;

		if (element && !enter_array(&fields[at], at != 0, &query))
			return false;
		path->offset = query.offset;
		if (element && query.size > element - query.offset)
			break;
		first = find_members(fields, at, &query, &path->last);
		if (!first)
			break;
		path->at[++path->depth] = first;
		if (path->last != first || query.offset < fields[first].offset)
			break;
		query.offset -= fields[first].offset;
	}
	return !query.step;
}

static const char *name_of(const struct mst_field *field)
{
	return field->name ? field->name : "(anonymous)";
}

char *layout_name(const struct mst_field *fields,
		  const struct member_path *path)
{
	char name[NAME_SIZE];
	size_t length = 0;

	for (uint32_t i = 0; i <= path->depth && length < sizeof(name); i++)
		length += snprintf(name + length, sizeof(name) - length, "%s%s",
				   i ? "." : "", name_of(&fields[path->at[i]]));
	if (path->last != path->at[path->depth] && length < sizeof(name))
		snprintf(name + length, sizeof(name) - length, "..%s",
			 name_of(&fields[path->last]));
	return xstrdup(name);
}
