// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/regions/heatmap.h"
#include "util/alloc.h"

#define TILES_MAX (1 << 18)
/* Rows of equal size. The edges of regions add to them. */
#define EVEN_ROWS 64
#define TEXT_COLUMNS 48
#define TEXT_ROWS 20
/* Each shade has this many times the accesses of the one before. */
#define SHADE_FACTOR 4

struct row {
	struct span span;
	struct contents contents;
	struct usage cells[HEATMAP_COLUMNS];
};

struct drawing {
	const struct heatmap *heatmap;
	const struct atlas *atlas;
	const struct context *context;
	struct row *rows;
	size_t nr_rows;
	size_t capacity;
};

static const struct column axis_columns[] = {
	{ "columns", NULL, STYLE_NUMBER },
	{ "column_seconds", NULL, STYLE_NUMBER },
	{ "column_accesses", NULL, STYLE_NUMBER },
};

static const struct layout axis_layout = {
	.key = "heatmap",
	.shape = SHAPE_RECORD,
	.audience = FOR_JSON,
	COLUMNS(axis_columns),
};

static const struct column row_columns[] = {
	{ "space", NULL, STYLE_NUMBER },
	{ "start", NULL, STYLE_ADDRESS },
	{ "last", NULL, STYLE_ADDRESS },
	{ "object", NULL, STYLE_TEXT },
};

static const struct layout row_layout = {
	.key = "heatmap.rows",
	.audience = FOR_JSON,
	COLUMNS(row_columns),
};

static const struct column cell_columns[] = {
	{ "row", NULL, STYLE_NUMBER },	    { "column", NULL, STYLE_NUMBER },
	{ "seen", NULL, STYLE_NUMBER },	    { "weight", NULL, STYLE_NUMBER },
	{ "distance", NULL, STYLE_NUMBER },
};

static const struct layout cell_layout = {
	.key = "heatmap.cells",
	.audience = FOR_JSON,
	COLUMNS(cell_columns),
};

static const struct column text_columns[] = {
	{ NULL, "from", STYLE_ADDRESS },
	{ NULL, "object", STYLE_TEXT },
	{ NULL, "time ->", STYLE_SHADES },
};

static const struct layout text_layout = {
	.key = "heatmap",
	.title = "Accesses by address and time",
	.audience = FOR_TEXT,
	COLUMNS(text_columns),
};

static void add_usage(struct tiles *tiles, struct tile_key key,
		      const struct usage *usage)
{
	uint32_t index = tiles_find(tiles, &key);

	usage_add(&tiles->list[index].usage, usage);
}

static void coarsen(struct heatmap *heatmap, unsigned int page_bits,
		    unsigned int time_bits)
{
	struct tiles old = heatmap->tiles;

	heatmap->tiles = (struct tiles){ 0 };
	heatmap->page_shift += page_bits;
	heatmap->time_shift += time_bits;
	for (size_t i = 0; i < old.count; i++) {
		struct tile_key key = old.list[i].key;

		key.place >>= page_bits;
		key.part = (uint64_t)key.part >> time_bits;
		add_usage(&heatmap->tiles, key, &old.list[i].usage);
	}
	tiles_free(&old);
}

uint32_t heatmap_column(struct heatmap *heatmap, uint64_t time)
{
	unsigned int bits = 0;

	while (time >> heatmap->time_shift >> bits >= HEATMAP_COLUMNS)
		bits++;
	if (bits) {
		coarsen(heatmap, 0, bits);
		heatmap->nr_columns = 0;
	}
	time >>= heatmap->time_shift;
	if (time >= heatmap->nr_columns)
		heatmap->nr_columns = time + 1;
	return time;
}

bool heatmap_is_in(const struct heatmap *heatmap, uint32_t column,
		   uint64_t time)
{
	return heatmap->nr_columns && time >> heatmap->time_shift == column;
}

void heatmap_add(struct heatmap *heatmap, const struct tile_key *page,
		 uint32_t column, const struct usage *usage)
{
	struct tile_key key = { .place = page->place >> heatmap->page_shift,
				.space = page->space,
				.part = column };

	add_usage(&heatmap->tiles, key, usage);
	/* Countless address spaces would not shrink, however coarse. */
	if (heatmap->tiles.count > TILES_MAX && heatmap->page_shift < 32)
		coarsen(heatmap, 1, 0);
}

static uint64_t unit_of(const struct drawing *drawing, size_t page)
{
	return drawing->atlas->pages[page].place >>
	       drawing->heatmap->page_shift;
}

static bool starts_unit(const struct drawing *drawing, size_t page)
{
	const struct page *pages = drawing->atlas->pages;

	return !page || pages[page].space != pages[page - 1].space ||
	       unit_of(drawing, page) != unit_of(drawing, page - 1);
}

static void add_row(struct drawing *drawing, size_t page)
{
	drawing->rows = xgrow(drawing->rows, &drawing->capacity,
			      drawing->nr_rows + 1, sizeof(*drawing->rows));
	drawing->rows[drawing->nr_rows++] =
		(struct row){ .span = { page, page + 1, 0 } };
}

/* For each page, whether a region has it and whether one starts or ends there. */
enum {
	IS_HOT = 1,
	IS_EDGE = 2
};

static uint8_t *mark_pages(const struct atlas *atlas, size_t *nr_hot)
{
	uint8_t *marks = xcalloc(atlas->nr_pages + 1, 1);

	for (size_t i = 0; i < atlas->nr_regions; i++) {
		struct span span = atlas->regions[i].span;

		marks[span.first] |= IS_EDGE;
		marks[span.end] |= IS_EDGE;
		if (atlas->regions[i].parent != NO_PARENT)
			continue;
		*nr_hot += span.end - span.first;
		while (span.first < span.end)
			marks[span.first++] |= IS_HOT;
	}
	return marks;
}

/* Rows hold whole units, and cover the roots of the tree. */
static void lay_out_rows(struct drawing *drawing)
{
	const struct atlas *atlas = drawing->atlas;
	size_t nr_hot = 0, height, end;
	uint8_t *marks = mark_pages(atlas, &nr_hot);
	struct span *open = NULL;

	height = (nr_hot + EVEN_ROWS - 1) / EVEN_ROWS;
	for (size_t page = 0; page < atlas->nr_pages; page = end) {
		uint8_t mark = marks[page];

		for (end = page + 1;
		     end < atlas->nr_pages && !starts_unit(drawing, end); end++)
			mark |= marks[end];
		if (!(mark & IS_HOT))
			continue;
		if (!open || open->end < page || mark & IS_EDGE ||
		    page - open->first >= height) {
			add_row(drawing, page);
			open = &drawing->rows[drawing->nr_rows - 1].span;
		}
		open->end = end;
	}
	free(marks);
}

static int compare_to_page(const struct drawing *drawing,
			   const struct tile_key *key, size_t page)
{
	uint32_t space = drawing->atlas->pages[page].space;
	uint64_t unit = unit_of(drawing, page);

	if (key->space != space)
		return key->space < space ? -1 : 1;
	return (key->place > unit) - (key->place < unit);
}

/* Both the tiles and the rows are in the order of their addresses. */
static void fill_rows(struct drawing *drawing)
{
	const struct tiles *tiles = &drawing->heatmap->tiles;

	for (size_t i = 0; i < drawing->nr_rows; i++)
		drawing->rows[i].contents =
			atlas_contents(drawing->atlas, drawing->rows[i].span);
	for (size_t i = 0, at = 0; i < tiles->count && at < drawing->nr_rows;) {
		const struct tile *tile = &tiles->list[i];
		struct row *row = &drawing->rows[at];

		if (compare_to_page(drawing, &tile->key, row->span.end - 1) >
		    0) {
			at++;
			continue;
		}
		if (compare_to_page(drawing, &tile->key, row->span.first) >= 0)
			usage_add(&row->cells[tile->key.part], &tile->usage);
		i++;
	}
}

static void add_data(const struct drawing *drawing, struct result *result)
{
	const struct context *context = drawing->context;
	const struct heatmap *heatmap = drawing->heatmap;
	unsigned int shift = context->options->block_shift;
	double width = ldexp(1, (int)heatmap->time_shift);
	struct table *axis = result_add_table(result, &axis_layout);
	struct table *rows = result_add_table(result, &row_layout);
	struct table *cells = result_add_table(result, &cell_layout);

	table_add_count(axis, heatmap->nr_columns);
	table_add_real(axis, heatmap->has_clock ? width / 1e9 : NAN);
	table_add_real(axis, heatmap->has_clock ? NAN : width);
	for (size_t i = 0; i < drawing->nr_rows; i++) {
		const struct row *row = &drawing->rows[i];
		struct contents contents = row->contents;

		table_add_count(rows,
				drawing->atlas->pages[row->span.first].space);
		table_add_count(rows, contents.first_block << shift);
		table_add_count(rows, ((contents.last_block + 1) << shift) - 1);
		table_add_text(
			rows,
			objects_get(context->objects, contents.object)->name);
		for (uint32_t column = 0; column < HEATMAP_COLUMNS; column++) {
			const struct usage *cell = &row->cells[column];

			if (!cell->seen)
				continue;
			table_add_count(cells, i);
			table_add_count(cells, column);
			table_add_count(cells, cell->seen);
			table_add_real(cells, cell->weight);
			table_add_real(cells,
				       cell->distances / cell->reuse_weight);
		}
	}
}

static char shade(double weight, double most)
{
	static const char shades[] = SHADES;
	double steps = log(most / weight) / log(SHADE_FACTOR);

	if (!(weight > 0))
		return ' ';
	return shades[(size_t)fmin(steps, sizeof(shades) - 2)];
}

/* The end of the line of text that starts at row @first. */
static size_t line_end(const struct drawing *drawing, size_t first,
		       size_t height)
{
	const struct row *rows = drawing->rows;
	size_t end = first + 1;

	/* Only where rows are few can each object have lines of its own. */
	while (end < drawing->nr_rows && end < first + height &&
	       (rows[end].contents.object == rows[first].contents.object ||
		height > EVEN_ROWS / 4))
		end++;
	return end;
}

static size_t line_height(const struct drawing *drawing)
{
	for (size_t height = 1;; height++) {
		size_t nr_lines = 0;

		for (size_t i = 0; i < drawing->nr_rows;
		     i = line_end(drawing, i, height))
			nr_lines++;
		if (nr_lines <= TEXT_ROWS)
			return height;
	}
}

/* Joins those rows, and columns by @width. Returns the most in one place. */
static double join(const struct drawing *drawing, size_t first, size_t end,
		   uint32_t width, double weights[TEXT_COLUMNS])
{
	double most = 0;

	memset(weights, 0, TEXT_COLUMNS * sizeof(*weights));
	for (size_t i = first; i < end; i++)
		for (uint32_t j = 0; j < drawing->heatmap->nr_columns; j++) {
			weights[j / width] += drawing->rows[i].cells[j].weight;
			most = fmax(most, weights[j / width]);
		}
	return most;
}

static void add_picture(const struct drawing *drawing, struct table *table)
{
	const struct context *context = drawing->context;
	uint32_t nr_columns = drawing->heatmap->nr_columns;
	uint32_t width = (nr_columns + TEXT_COLUMNS - 1) / TEXT_COLUMNS;
	size_t height = line_height(drawing), end;
	double weights[TEXT_COLUMNS], most = 0;

	for (size_t i = 0; i < drawing->nr_rows; i = end) {
		end = line_end(drawing, i, height);
		most = fmax(most, join(drawing, i, end, width, weights));
	}
	for (size_t i = 0; i < drawing->nr_rows; i = end) {
		char line[TEXT_COLUMNS + 1] = "";
		struct contents contents;

		end = line_end(drawing, i, height);
		contents = atlas_contents(
			drawing->atlas,
			(struct span){ drawing->rows[i].span.first,
				       drawing->rows[end - 1].span.end, 0 });
		join(drawing, i, end, width, weights);
		for (uint32_t j = 0; j * width < nr_columns; j++)
			line[j] = shade(weights[j], most);
		table_add_count(table,
				contents.first_block
					<< context->options->block_shift);
		table_add_text(
			table,
			objects_get(context->objects, contents.object)->name);
		table_add_format(table, "|%s|", line);
		table->note =
			"Each of . - + * # @ has about 4 times the accesses of the one before.";
	}
}

void heatmap_finish(struct heatmap *heatmap, const struct atlas *atlas,
		    const struct context *context, struct result *result)
{
	struct drawing drawing = { .heatmap = heatmap,
				   .atlas = atlas,
				   .context = context };

	tiles_sort(&heatmap->tiles);
	lay_out_rows(&drawing);
	fill_rows(&drawing);
	add_data(&drawing, result);
	add_picture(&drawing, result_add_table(result, &text_layout));
	free(drawing.rows);
	tiles_free(&heatmap->tiles);
}
