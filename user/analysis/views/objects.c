// SPDX-License-Identifier: GPL-2.0
/* Accesses by object, and by the fields of each. */
#include <math.h>
#include <stdlib.h>

#include "analysis/contacts.h"
#include "analysis/digest/digest.h"
#include "util/alloc.h"
#include "util/clock.h"

#define FIELD_SHARE_SHOWN 0.001

/* An object, or one field of it. */
struct part {
	struct group group;
	uint32_t object;
	uint32_t field; /* FIELD_NONE for the whole */
	uint32_t whole; /* the index of that */
	double whole_weight;
	double store_weight;
	double field_weight; /* of the accesses whose field is known */
	double hottest_weight;
};

struct state {
	const struct context *context;
	uint32_t *part_of; /* by contact */
	size_t nr_contacts;
	size_t contact_capacity;
	struct map ids; /* from an object and a field to 1 + an index */
	struct part *parts;
	size_t capacity;
};

static const struct column object_columns[] = {
	{ "name", "object", STYLE_TEXT },
	{ "kind", "kind", STYLE_TEXT },
	{ "site", NULL, STYLE_TEXT },
	{ "function", NULL, STYLE_TEXT },
	{ "caller", NULL, STYLE_TEXT },
	{ "bytes", "size", STYLE_BYTES },
	{ "allocations", "allocs", STYLE_NUMBER },
	{ "allocations_seen", NULL, STYLE_NUMBER },
	{ "allocated_ns", NULL, STYLE_NUMBER },
	{ "freed_ns", NULL, STYLE_NUMBER },
	{ "lifetime_ns", NULL, STYLE_NUMBER },
	{ NULL, "lifetime", STYLE_TEXT },
	SHARE_COLUMNS,
	{ "stores", "stores", STYLE_SHARE },
	CLASS_COLUMNS,
	{ "classes.constant", NULL, STYLE_SHARE },
	{ "classes.strided", NULL, STYLE_SHARE },
	{ "classes.irregular", NULL, STYLE_SHARE },
	{ "in_fields", NULL, STYLE_SHARE },
	{ "hottest_function", NULL, STYLE_TEXT },
	{ "share_of", NULL, STYLE_TEXT },
};

static const struct layout object_layout = {
	.key = "objects",
	.title = "Hottest objects",
	.audience = FOR_ALL,
	COLUMNS(object_columns),
};

static const struct column field_columns[] = {
	{ "object", "object", STYLE_TEXT },
	{ "name", "field", STYLE_TEXT },
	{ "of_object", "of object", STYLE_SHARE },
	SHARE_COLUMNS,
	{ "stores", "stores", STYLE_SHARE },
	CLASS_COLUMNS,
};

static const struct layout field_text_layout = {
	.key = "fields",
	.title = "Hottest fields",
	.audience = FOR_TEXT,
	COLUMNS(field_columns),
};

static const struct layout field_layout = {
	.key = "fields",
	.audience = FOR_JSON,
	COLUMNS(field_columns),
};

static void *begin(const struct context *context)
{
	struct state *state = xcalloc(1, sizeof(*state));

	state->context = context;
	return state;
}

static uint32_t find_part(struct state *state, uint32_t object, uint32_t field)
{
	uint64_t key = (uint64_t)object << 32 | field;
	uint64_t found = map_get(&state->ids, key);
	uint32_t whole, index;

	if (found)
		return found - 1;
	whole = field ? find_part(state, object, FIELD_NONE) : state->ids.count;
	index = state->ids.count;
	state->parts = xgrow(state->parts, &state->capacity, index + 1,
			     sizeof(*state->parts));
	state->parts[index] = (struct part){ .object = object,
					     .field = field,
					     .whole = whole };
	map_put(&state->ids, key, index + 1);
	return index;
}

static void close_sample(struct group *group, const struct sample *sample)
{
	if (group->in_sample)
		tally_add(&group->tally, sample, group->in_sample,
			  sample->count + sample->implied);
	group->in_sample = 0;
}

static void add_sample(void *opaque, const struct sample *sample)
{
	struct state *state = opaque;
	const struct contacts *contacts = state->context->contacts;

	state->part_of = xgrow(state->part_of, &state->contact_capacity,
			       contacts->count, sizeof(*state->part_of));
	for (size_t i = state->nr_contacts; i < contacts->count; i++)
		state->part_of[i] = find_part(state, contacts->all[i].object,
					      contacts->all[i].field);
	state->nr_contacts = contacts->count;
	for (uint32_t i = 0; i < contacts->nr_recent; i++) {
		uint32_t id = contacts->recent[i],
			 count = contacts->all[id].count;
		struct part *part = &state->parts[state->part_of[id]];

		part->group.in_sample += count;
		if (part->field)
			state->parts[part->whole].group.in_sample += count;
	}
	for (uint32_t i = 0; i < contacts->nr_recent; i++) {
		struct part *part =
			&state->parts[state->part_of[contacts->recent[i]]];

		close_sample(&part->group, sample);
		close_sample(&state->parts[part->whole].group, sample);
	}
}

static void add_contact(struct part *part, const struct contact *contact,
			const struct sites *sites)
{
	enum mst_class class = sites_classify(sites, contact->site);
	struct group *group = &part->group;

	group->class_weight[class] += contact->weight;
	part->store_weight += contact->kind == MST_STORE ? contact->weight : 0;
	part->field_weight += contact->field ? contact->weight : 0;
	if (contact->weight >= part->hottest_weight) {
		part->hottest_weight = contact->weight;
		group->hottest = contact->site;
	}
	if (class == MST_CLASS_STRIDED &&
	    contact->weight > group->stride_weight) {
		group->stride = (int64_t)sites->stats[contact->site].stride;
		group->stride_weight = contact->weight;
	}
}

static int hotter_first(const void *left, const void *right)
{
	const struct part *a = left, *b = right;

	if (a->group.tally.weight != b->group.tally.weight)
		return a->group.tally.weight > b->group.tally.weight ? -1 : 1;
	if (a->object != b->object)
		return a->object < b->object ? -1 : 1;
	return a->field < b->field ? -1 : 1;
}

static void add_time(struct table *table, const struct context *context,
		     uint64_t ns, bool is_known)
{
	uint64_t start_ns = mst_get_info(context->trace)->start_ns;

	if (is_known)
		table_add_count(table, ns > start_ns ? ns - start_ns : 0);
	else
		table_add_null(table);
}

static void add_life(struct table *table, const struct context *context,
		     const struct object *object)
{
	double mean = object->lifetimes_ns / (double)object->nr_freed;

	table_add_known(table, object->nr_allocations);
	table_add_known(table, object->nr_blocks);
	add_time(table, context, object->first_ns, object->nr_blocks);
	add_time(table, context, object->last_ns,
		 object->nr_blocks && object->nr_freed >= object->nr_blocks);
	table_add_real(table, round(mean));
	if (isnan(mean))
		table_add_text(table, object->nr_blocks ? "to end" : NULL);
	else if (mean >= NS_PER_S)
		table_add_format(table, "%.1f s", mean / NS_PER_S);
	else if (mean >= NS_PER_MS)
		table_add_format(table, "%.1f ms", mean / NS_PER_MS);
	else
		table_add_format(table, "%.1f us", mean / NS_PER_US);
}

static struct rank add_use(struct table *table, const struct context *context,
			   const struct object_row *row)
{
	struct rank rank = rank_of_place(context, &row->use.site);

	rank.group = &row->use.group;
	rank_add_share(table, &rank);
	table_add_real(table,
		       shows_stores(context) ?
			       row->store_weight / rank.group->tally.weight :
			       NAN);
	rank_add_class(table, &rank);
	return rank;
}

static void add_object(struct table *table, const struct context *context,
		       const struct object_row *row)
{
	const struct object *object = &row->object;
	struct rank rank;

	table_add_text(table, object->name);
	table_add_text(table, object_kind(object));
	table_add_text(table, object->site);
	table_add_text(table, object->function);
	table_add_text(table, object->caller);
	table_add_known(table, object_bytes(object));
	add_life(table, context, object);
	rank = add_use(table, context, row);
	table_add_classes(table, &context->sites, rank.group->class_weight, 0);
	table_add_real(table, row->field_weight / rank.group->tally.weight);
	rank_add_function(table, &rank);
	table_add_text(table, context->census.unit != MST_UNIT_NANOSECONDS ?
				      census_share_of(&context->census) :
				      NULL);
}

static void add_field(struct table *table, const struct context *context,
		      const struct object_row *row)
{
	table_add_text(table, row->object.name);
	table_add_text(table, row->field);
	table_add_real(table, row->use.group.tally.weight / row->whole_weight);
	add_use(table, context, row);
}

/* Without the cold ones, which are the C library's in most programs. */
static void add_field_text(struct result *result, const struct context *context,
			   const struct object_row *rows, size_t count)
{
	double least = FIELD_SHARE_SHOWN * context->census.kept.weight;
	struct table *table = NULL;

	for (const struct object_row *row = rows; row < rows + count; row++) {
		if (!row->field || row->use.group.tally.weight < least)
			continue;
		table = table ?: result_add_table(result, &field_text_layout);
		table->note =
			"only accesses whose field follows from DWARF; a..b: one access covers several";
		if (table_nr_rows(table) < context->options->top)
			add_field(table, context, row);
	}
}

static bool is_allocated(const struct object *object)
{
	return object->nr_blocks || object->nr_allocations;
}

static void add_tables(struct result *result, const struct context *context,
		       const struct object_row *rows, size_t count,
		       bool has_allocations)
{
	struct table *objects = result_add_table(result, &object_layout);
	struct table *fields = result_add_table(result, &field_layout);
	size_t top = context->options->top;

	for (const struct object_row *row = rows; row < rows + count; row++) {
		if (!row->field && table_nr_rows(objects) < top)
			add_object(objects, context, row);
		else if (row->field && table_nr_rows(fields) < top)
			add_field(fields, context, row);
		has_allocations |= is_allocated(&row->object);
	}
	if (count)
		objects->note =
			has_allocations ?
				"size: all that a site allocated; lifetime: the mean of its blocks that were seen and freed" :
				"this trace has no allocation sites: 'msctl record --objects' follows them";
	add_field_text(result, context, rows, count);
}

static struct object_row row_of(const struct context *context,
				const struct part *part)
{
	const struct object *object =
		objects_get(context->objects, part->object);

	return (struct object_row){
		.use = { .group = part->group,
			 .site = *mst_get_site(context->trace,
					       part->group.hottest),
			 .site_weight = part->hottest_weight },
		.object = *object,
		.family = object_family(object),
		.field = part->field ? fields_name(&context->contacts->fields,
						   part->field) :
				       NULL,
		.whole_weight = part->whole_weight,
		.store_weight = part->store_weight,
		.field_weight = part->field_weight,
	};
}

/* Hottest first. Frees @state, and the caller frees the rows. */
static struct object_row *rows_of(struct state *state, size_t *count)
{
	const struct sites *sites = &state->context->sites;
	struct object_row *rows = xcalloc(state->ids.count + 1, sizeof(*rows));

	for (size_t i = 0; i < state->nr_contacts; i++) {
		const struct contact *contact =
			&state->context->contacts->all[i];
		struct part *part = &state->parts[state->part_of[i]];
		struct part *whole = &state->parts[part->whole];

		add_contact(part, contact, sites);
		if (part != whole)
			add_contact(whole, contact, sites);
		part->whole_weight = whole->group.tally.weight;
	}
	*count = state->parts ? state->ids.count : 0;
	if (*count)
		qsort(state->parts, *count, sizeof(*state->parts),
		      hotter_first);
	for (size_t i = 0; i < *count; i++)
		rows[i] = row_of(state->context, &state->parts[i]);
	free(state->part_of);
	map_clear(&state->ids);
	free(state->parts);
	free(state);
	return rows;
}

static void finish(void *state, struct result *result)
{
	const struct context *context = ((struct state *)state)->context;
	bool has_allocations = false;
	size_t count;
	struct object_row *rows = rows_of(state, &count);

	for (size_t id = 0; id < objects_count(context->objects); id++)
		has_allocations |=
			is_allocated(objects_get(context->objects, id));
	add_tables(result, context, rows, count, has_allocations);
	free(rows);
}

static void sum(void *state, struct digest *digest)
{
	size_t count;
	struct object_row *rows = rows_of(state, &count);

	for (size_t i = 0; i < count; i++) {
		struct object *object = &rows[i].object;

		object->allocated_bytes = object_bytes(object);
		object->block_bytes = object->span = 0;
		object->first_ns = object->nr_blocks ? object->first_ns : 0;
		digest_add(digest, SHEET_OBJECTS, &rows[i]);
	}
	free(rows);
}

static void show(const struct digest *digest, const struct context *context,
		 struct result *result)
{
	size_t count;
	struct object_row *rows =
		digest_hottest_first(digest, SHEET_OBJECTS, &count);

	for (size_t i = 0; i < count; i++) {
		const struct object_row *whole = digest_find(
			digest, SHEET_OBJECTS,
			&(struct object_row){ .family = rows[i].family });

		if (whole) {
			rows[i].whole_weight = whole->use.group.tally.weight;
			rows[i].object.name = whole->object.name;
		}
	}
	add_tables(result, context, rows, count, false);
	free(rows);
}

const struct view objects_view = {
	.name = "objects",
	.purpose = "variables, stacks and heap blocks by allocation site",
	.needs = NEEDS_SITES | NEEDS_CONTACTS,
	.begin = begin,
	.sample = add_sample,
	.finish = finish,
	.sum = sum,
	.show = show,
};
