// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/places.h"
#include "analysis/regions/slices.h"
#include "util/alloc.h"

#define TILES_MAX (1 << 17)
#define CELLS_MAX 24000
/* So few sites stay named that joining pages will make room. */
#define NAMED_SHARE_MIN (8.0 / TILES_MAX)
#define GRAIN_SHIFT_MIN 12
#define GRAIN_SHIFT_MAX 48
#define ROW_BITS 24
#define NAMELESS UINT32_MAX

/*
 * A tile's place is a column and, above it, a piece of the addresses; in the end
 * a run of rows. Its part is a site.
 */
struct slices {
	const struct context *context;
	struct tiles tiles;
	unsigned int grain_shift;
	unsigned int time_shift;
	double weight;
	uint32_t *last_tile; /* by site: a guess, checked at each use */
	size_t capacity;
};

static const struct column site_columns[] = {
	{ "function", NULL, STYLE_TEXT },  { "module", NULL, STYLE_TEXT },
	{ "place", NULL, STYLE_TEXT },	   { "file", NULL, STYLE_TEXT },
	{ "line", NULL, STYLE_NUMBER },	   { "ip", NULL, STYLE_ADDRESS },
	{ "offset", NULL, STYLE_ADDRESS }, { "kind", NULL, STYLE_TEXT },
};

static const struct column object_columns[] = { { "name", NULL, STYLE_TEXT } };

static const struct column cell_columns[] = {
	{ "column", NULL, STYLE_NUMBER }, { "row", NULL, STYLE_NUMBER },
	{ "rows", NULL, STYLE_NUMBER },	  { "site", NULL, STYLE_NUMBER },
	{ "object", NULL, STYLE_NUMBER }, { "weight", NULL, STYLE_NUMBER },
};

static const struct layout layouts[] = {
	{ "slices.sites", NULL, SHAPE_LIST, FOR_JSON, COLUMNS(site_columns) },
	{ "slices.objects", NULL, SHAPE_LIST, FOR_JSON,
	  COLUMNS(object_columns) },
	{ "slices.cells", NULL, SHAPE_LIST, FOR_JSON, COLUMNS(cell_columns) },
};

struct slices *slices_new(const struct context *context)
{
	struct slices *slices = xcalloc(1, sizeof(*slices));

	slices->context = context;
	slices->grain_shift = GRAIN_SHIFT_MIN;
	return slices;
}

static uint64_t place_of(uint64_t piece, uint64_t column)
{
	return piece * HEATMAP_COLUMNS + column;
}

static uint64_t piece_of(const struct tile_key *key)
{
	return key->place / HEATMAP_COLUMNS;
}

static uint64_t column_of(const struct tile_key *key)
{
	return key->place % HEATMAP_COLUMNS;
}

static double *weight_at(struct tiles *tiles, struct tile_key key)
{
	uint32_t index = tiles_find(tiles, &key);

	return &tiles->list[index].usage.weight;
}

/* After their keys have changed, equal tiles become one. */
static void regroup(struct tiles *tiles)
{
	struct tiles old = *tiles;

	*tiles = (struct tiles){ 0 };
	for (size_t i = 0; i < old.count; i++)
		*weight_at(tiles, old.list[i].key) += old.list[i].usage.weight;
	tiles_free(&old);
}

static void coarsen(struct slices *slices, unsigned int grain_bits,
		    unsigned int time_bits)
{
	slices->grain_shift += grain_bits;
	slices->time_shift += time_bits;
	for (size_t i = 0; i < slices->tiles.count; i++) {
		struct tile_key *key = &slices->tiles.list[i].key;

		key->place = place_of(piece_of(key) >> grain_bits,
				      column_of(key) >> time_bits);
	}
	regroup(&slices->tiles);
}

static struct tile_key at_any_address(struct tile_key key)
{
	key.place = column_of(&key);
	return key;
}

/* Of sites that have less than @share of all weight in a column and object. */
static void forget_rare_names(struct slices *slices, double share)
{
	struct tile *list = slices->tiles.list;
	struct tiles sums = { 0 };

	for (size_t i = 0; i < slices->tiles.count; i++)
		*weight_at(&sums, at_any_address(list[i].key)) +=
			list[i].usage.weight;
	for (size_t i = 0; i < slices->tiles.count; i++)
		if (*weight_at(&sums, at_any_address(list[i].key)) <=
		    share * slices->weight)
			list[i].key.part = list[i].key.object = NAMELESS;
	tiles_free(&sums);
	regroup(&slices->tiles);
}

static void make_room(struct slices *slices)
{
	forget_rare_names(slices, NAMED_SHARE_MIN);
	while (slices->tiles.count > TILES_MAX / 2 &&
	       slices->grain_shift < GRAIN_SHIFT_MAX)
		coarsen(slices, 1, 0);
}

static void add_access(struct slices *slices, const struct tile_key *key,
		       double weight)
{
	struct tiles *tiles = &slices->tiles;
	uint32_t *last;

	if (key->part >= slices->capacity)
		slices->last_tile =
			xextend(slices->last_tile, &slices->capacity,
				key->part + 1, sizeof(*slices->last_tile));
	last = &slices->last_tile[key->part];
	if (*last >= tiles->count ||
	    tiles->list[*last].key.place != key->place ||
	    tiles->list[*last].key.space != key->space ||
	    tiles->list[*last].key.part != key->part ||
	    tiles->list[*last].key.object != key->object)
		*last = tiles_find(tiles, key);
	tiles->list[*last].usage.weight += weight;
}

void slices_add(struct slices *slices, const struct sample *sample,
		const struct heatmap *heatmap, uint32_t column)
{
	if (heatmap->time_shift > slices->time_shift)
		coarsen(slices, 0, heatmap->time_shift - slices->time_shift);
	for (uint32_t i = 0; i < sample->count; i++) {
		struct tile_key key = {
			place_of(sample->addr[i] >> slices->grain_shift,
				 column),
			sample->space, sample->site[i], sample->object[i]
		};

		add_access(slices, &key, sample->weight);
	}
	slices->weight += sample->weight * sample->count;
	/* Countless address spaces would not shrink, however coarse. */
	if (slices->tiles.count > TILES_MAX &&
	    slices->grain_shift < GRAIN_SHIFT_MAX)
		make_room(slices);
}

/* The first row whose address @edge is not below @address in that @space. */
static size_t find_row(const struct table *rows, const char *edge,
		       uint32_t space, uint64_t address)
{
	size_t low = 0, high = table_nr_rows(rows);

	while (low < high) {
		size_t middle = (low + high) / 2;
		uint64_t its_space = table_get(rows, middle, "space")->u;

		if (its_space < space ||
		    (its_space == space &&
		     table_get(rows, middle, edge)->u < address))
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* The rows that a tile meets, or those of its object if there are any. */
static struct span rows_of(const struct slices *slices,
			   const struct table *rows, const struct tile_key *key)
{
	uint64_t start = piece_of(key) << slices->grain_shift;
	uint64_t last = start + ((UINT64_C(1) << slices->grain_shift) - 1);
	struct span all = { find_row(rows, "last", key->space, start),
			    find_row(rows, "start", key->space, last), 0 };
	struct span own = { 0 };

	for (size_t i = all.first; i < all.end && key->object != NAMELESS; i++)
		if (!strcmp(table_get(rows, i, "object")->text,
			    objects_get(slices->context->objects, key->object)
				    ->name))
			own = (struct span){ own.end ? own.first : i, i + 1,
					     0 };
	if (all.end <= all.first)
		return (struct span){ 0 };
	return own.end ? own : all;
}

static void move_to_rows(struct slices *slices, const struct table *rows)
{
	for (size_t i = 0; i < slices->tiles.count; i++) {
		struct tile_key *key = &slices->tiles.list[i].key;
		struct span span = rows_of(slices, rows, key);

		key->place = place_of((uint64_t)span.first << ROW_BITS |
					      (span.end - span.first),
				      column_of(key));
		key->space = 0;
	}
	regroup(&slices->tiles);
}

/* Rows are joined in aligned runs of @height. */
static void join_rows(struct slices *slices, uint64_t height, uint64_t nr_rows)
{
	for (size_t i = 0; i < slices->tiles.count; i++) {
		struct tile_key *key = &slices->tiles.list[i].key;
		uint64_t first = piece_of(key) >> ROW_BITS;
		uint64_t end = first + piece_of(key) % (1 << ROW_BITS);

		first -= first % height;
		end = (end + height - 1) / height * height;
		end = end < nr_rows ? end : nr_rows;
		key->place = place_of(first << ROW_BITS | (end - first),
				      column_of(key));
	}
	regroup(&slices->tiles);
}

static void limit_cells(struct slices *slices, uint64_t nr_rows)
{
	uint64_t height = 1;

	if (slices->tiles.count > CELLS_MAX)
		forget_rare_names(slices, 2.0 / CELLS_MAX);
	while (slices->tiles.count > CELLS_MAX && height < nr_rows) {
		height *= 2;
		join_rows(slices, height, nr_rows);
	}
}

static void add_site(struct table *table, const struct context *context,
		     uint32_t id)
{
	struct rank rank = rank_of_site(context, id);

	rank_add_function(table, &rank);
	table_add_text(table, rank.module);
	rank_add_place(table, &rank);
	table_add_text(table, rank.site->file);
	rank_add_line(table, &rank);
	table_add_known(table, rank.site->ip);
	table_add_known(table, rank.site->offset);
	table_add_text(table, rank.site->kind == MST_LOAD ? "load" : "store");
}

static void add_object(struct table *table, const struct context *context,
		       uint32_t id)
{
	table_add_text(table, objects_get(context->objects, id)->name);
}

/* A table with a row for each site or object that a cell refers to. */
struct names {
	struct table *table;
	void (*add)(struct table *table, const struct context *context,
		    uint32_t id);
	struct map rows;
};

static double row_for(struct names *names, const struct context *context,
		      uint32_t id)
{
	if (id == NAMELESS)
		return NAN;
	if (!map_get(&names->rows, id)) {
		names->add(names->table, context, id);
		map_put(&names->rows, id, table_nr_rows(names->table));
	}
	return (double)(map_get(&names->rows, id) - 1);
}

void slices_finish(struct slices *slices, struct result *result)
{
	const struct table *rows = result_find(result, "heatmap.rows");
	struct names sites = { .table = result_add_table(result, &layouts[0]),
			       .add = add_site };
	struct names objects = { .table = result_add_table(result, &layouts[1]),
				 .add = add_object };
	struct table *cells = result_add_table(result, &layouts[2]);

	move_to_rows(slices, rows);
	limit_cells(slices, table_nr_rows(rows));
	for (size_t i = 0; i < slices->tiles.count; i++) {
		const struct tile *tile = &slices->tiles.list[i];
		const struct tile_key *key = &tile->key;

		table_add_count(cells, column_of(key));
		table_add_count(cells, piece_of(key) >> ROW_BITS);
		table_add_count(cells, piece_of(key) % (1 << ROW_BITS));
		table_add_real(cells,
			       row_for(&sites, slices->context, key->part));
		table_add_real(cells,
			       row_for(&objects, slices->context, key->object));
		table_add_real(cells, tile->usage.weight);
	}
	map_clear(&sites.rows);
	map_clear(&objects.rows);
	tiles_free(&slices->tiles);
	free(slices->last_tile);
	free(slices);
}
