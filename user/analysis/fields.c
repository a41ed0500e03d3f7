// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "analysis/fields.h"
#include "analysis/places.h"
#include "util/alloc.h"
#include "util/layout.h"

static uint32_t intern(struct fields *fields, const char *name)
{
	uint64_t key = hash_text(0, name), id = map_get(&fields->by_name, key);

	if (!id) {
		id = fields->by_name.count + 1;
		map_put(&fields->by_name, key, id);
		map_put(&fields->names, id, (uintptr_t)xstrdup(name));
	}
	return id;
}

static uint32_t find_in_layout(struct fields *fields, uint32_t object,
			       struct member_query query)
{
	const struct mst_field *layout =
		placements_fields(&fields->context->placements, object);
	struct member_path path;
	uint64_t key, id;
	char *name;

	if (!layout_find(layout, query, &path) || !path.depth)
		return FIELD_NONE;
	key = mix64((uint64_t)path.at[path.depth] << 32 | path.last) + object;
	id = map_get(&fields->by_path, key);
	if (id)
		return id;
	name = layout_name(layout, &path);
	id = intern(fields, name);
	free(name);
	map_put(&fields->by_path, key, id);
	return id;
}

uint32_t fields_find(struct fields *fields, const struct sample *sample,
		     uint32_t i)
{
	const struct placements *placements = &fields->context->placements;
	const struct mst_site *site =
		mst_get_site(fields->context->trace, sample->site[i]);
	uint32_t object = sample->object[i];
	/* By address, as a name's hash would cost more than all the rest. */
	uint64_t key = (uintptr_t)site->field, id;

	if (placements_fields(placements, object)) {
		struct member_query query = {
			.offset = sample->addr[i] -
				  placements_start(placements, object,
						   sample->window),
			.size = (sample->size ? sample->size[i] : site->size) ?:
										1,
		};

		return find_in_layout(fields, object, query);
	}
	if (!site->field)
		return FIELD_NONE;
	id = map_get(&fields->by_path, key);
	if (!id) {
		id = intern(fields, site->field);
		map_put(&fields->by_path, key, id);
	}
	return id;
}

const char *fields_name(const struct fields *fields, uint32_t id)
{
	return (const char *)map_get(&fields->names, id);
}

void fields_free(struct fields *fields)
{
	map_clear(&fields->by_name);
	map_clear(&fields->by_path);
	map_free_values(&fields->names);
}
