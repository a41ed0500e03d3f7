// SPDX-License-Identifier: GPL-2.0
/* A table whose header names a column of addresses, as `msctl dump` writes. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "foreign/cells.h"
#include "foreign/radix.h"

#define HEADER_LINE_MAX 100
#define HEADING_SIZE_MAX 32
#define WEIGHT_MAX 1e18

enum column {
	COLUMN_ADDR,
	COLUMN_IP,
	COLUMN_KIND,
	COLUMN_SIZE,
	COLUMN_WINDOW,
	COLUMN_PID,
	COLUMN_TID,
	COLUMN_WEIGHT,
	NR_COLUMNS,
};

static const struct {
	const char *name;
	const char *headings; /* in lower case, letters only */
	const char *expected;
} columns[NR_COLUMNS] = {
	{ "addr",
	  " addr address addresses vaddr daddr dataaddr dataaddress memaddr memoryaddress virtualaddress ea ",
	  "an address" },
	{ "ip", " ip pc rip iaddr instructionaddress ", "an address" },
	{ "kind", " kind type op operation rw access accesstype ",
	  "load or store" },
	{ "size", " size bytes sizebytes ", "a size in bytes" },
	{ "window", " window ", "a whole number" },
	{ "pid", " pid ", "a process id" },
	{ "tid", " tid thread threadid ", "a thread id" },
	{ "weight", " weight ", "a number above 0" },
};

struct header {
	char delimiter; /* 0 until the header is found */
	size_t place[NR_COLUMNS]; /* from 1, or 0 if there is no such column */
	size_t width; /* the greatest of those */
	size_t nr_known;
	enum column twice; /* or NR_COLUMNS */
};

struct csv {
	struct text text;
	struct header header;
	struct radix radixes[2]; /* by column */
	char mark; /* decimal */
	bool is_in_quotes; /* a cell runs on into the next line */
	uint64_t window;
};

static enum column column_named(struct span heading)
{
	char word[HEADING_SIZE_MAX + 3] = " ";
	size_t size = 1;
	int column = 0;

	if (span_size(heading) > HEADING_SIZE_MAX)
		return NR_COLUMNS;
	/* A unit may follow, as in "size (bytes)". */
	for (const char *at = heading.at; at < heading.end && *at != '('; at++)
		if (isalnum((uint8_t)*at))
			word[size++] = (char)tolower((uint8_t)*at);
	word[size] = ' ';
	while (column < NR_COLUMNS && !strstr(columns[column].headings, word))
		column++;
	return column;
}

static struct header read_header(struct span line, char delimiter)
{
	struct header header = { .delimiter = delimiter, .twice = NR_COLUMNS };
	struct cells cells = { .rest = line, .delimiter = delimiter };
	struct span cell;
	size_t place = 0;

	while (cells_next(&cells, &cell)) {
		enum column column = column_named(cell);

		place++;
		if (column == NR_COLUMNS)
			continue;
		if (header.place[column])
			header.twice = column;
		header.place[column] = header.width = place;
		header.nr_known++;
	}
	/* A title may speak of an address; a lone column is a plain list. */
	if (header.nr_known < 2 && (place < 2 || delimiter == ' '))
		header.nr_known = 0;
	return header;
}

static enum verdict find_header(struct csv *csv, struct span line)
{
	struct header best = { 0 };

	if (csv->text.lines.number > HEADER_LINE_MAX)
		return LINE_OTHER;
	for (const char *delimiter = ",;\t| "; *delimiter; delimiter++) {
		struct header header = read_header(line, *delimiter);

		if (header.nr_known > best.nr_known)
			best = header;
	}
	if (!best.place[COLUMN_ADDR] && best.nr_known < NR_COLUMNS / 2)
		return span_skip(&line, "sep=") ? LINE_IGNORED : LINE_OTHER;
	csv->header = best;
	if (!best.place[COLUMN_ADDR])
		return text_complain(&csv->text,
				     "the header has no column 'addr'; add it");
	if (best.twice != NR_COLUMNS)
		return text_complain(
			&csv->text,
			"the header has two columns for '%s'; rename one",
			columns[best.twice].name);
	return LINE_IGNORED;
}

static bool parse_u32(struct span cell, uint32_t *number, uint32_t most)
{
	uint64_t wide;

	if (!cell_whole(cell, &wide) || wide > most)
		return false;
	*number = wide;
	return true;
}

static bool parse_weight(struct csv *csv, struct span cell, double *weight)
{
	enum number_verdict verdict = cell_real(cell, &csv->mark, weight);

	if (verdict == NUMBER_AMBIGUOUS)
		text_complain(
			&csv->text,
			"weight '%s' may have a decimal mark or a thousands separator; save the file with commas between cells and no thousands separators",
			span_excerpt(cell).text);
	return verdict == NUMBER_GOOD && *weight > 0 && *weight <= WEIGHT_MAX;
}

static bool parse_cell(struct csv *csv, enum column column, struct span cell,
		       struct row *row)
{
	if (!span_size(cell))
		return column != COLUMN_ADDR && column != COLUMN_KIND;
	switch (column) {
	case COLUMN_ADDR:
	case COLUMN_IP:
		return radix_parse(&csv->radixes[column], &csv->text, cell,
				   column == COLUMN_IP ? &row->ip : &row->addr);
	case COLUMN_KIND:
		row->does = text_action(cell);
		return row->does;
	case COLUMN_SIZE:
		return parse_u32(cell, &row->size, ACCESS_SIZE_MAX);
	case COLUMN_WINDOW:
		return cell_whole(cell, &row->window);
	case COLUMN_PID:
		return parse_u32(cell, &row->pid, UINT32_MAX);
	case COLUMN_TID:
		return parse_u32(cell, &row->tid, UINT32_MAX);
	default:
		return parse_weight(csv, cell, &row->weight);
	}
}

static enum verdict complain(struct csv *csv, enum column column,
			     struct span cell)
{
	if (*csv->text.complaint)
		return LINE_WRONG;
	if (column <= COLUMN_IP && span_contains(cell, "E+"))
		return text_complain(
			&csv->text,
			"%s '%s' was rounded by a spreadsheet; save it again with that column as text",
			columns[column].name, span_excerpt(cell).text);
	return text_complain(&csv->text,
			     "%s '%s' is not %s; mend or remove the line",
			     columns[column].name, span_excerpt(cell).text,
			     columns[column].expected);
}

/* Returns how many cells the line has. */
static size_t split(struct csv *csv, struct span line,
		    struct span found[NR_COLUMNS])
{
	struct cells cells = { .rest = line,
			       .delimiter = csv->header.delimiter,
			       .is_open = csv->is_in_quotes };
	struct span cell;
	size_t count = 0;

	while (cells_next(&cells, &cell)) {
		count++;
		for (int i = 0; i < NR_COLUMNS; i++)
			if (csv->header.place[i] == count)
				found[i] = cell;
	}
	/* Only a row's remarks may run on, and not a stray quote in a title. */
	csv->is_in_quotes = cells.is_open &&
			    (csv->is_in_quotes || count > csv->header.width);
	return count;
}

/* Not a title, a row of units or of totals, or the header again. */
static bool is_meant_as_row(const struct csv *csv, size_t count,
			    const struct span cells[NR_COLUMNS])
{
	uint64_t number;

	if (text_action(cells[COLUMN_KIND]) ||
	    span_hex(cells[COLUMN_IP], &number) ||
	    span_hex(cells[COLUMN_ADDR], &number))
		return true;
	return count > 1 && count >= csv->header.width &&
	       span_has_digit(cells[COLUMN_ADDR]);
}

/* A last line may stop inside its weight, which a window's rows share. */
static bool has_cut_weight(const struct csv *csv, const struct row *row)
{
	const struct header *header = &csv->header;
	const struct text *text = &csv->text;

	if (!text->in || !text->lines.unfinished || !text->nr_records ||
	    header->place[COLUMN_WEIGHT] != header->width ||
	    row->weight >= text->batch->weight)
		return false;
	return !row->weight ||
	       (header->place[COLUMN_WINDOW] && row->window == csv->window);
}

static enum verdict parse(struct text *text, struct span line, struct row *row)
{
	struct csv *csv = (struct csv *)text;
	const struct header *header = &csv->header;
	bool runs_on = csv->is_in_quotes;
	struct span cells[NR_COLUMNS] = { 0 }, start = span_trim(line);
	size_t count;

	if (!header->delimiter)
		return find_header(csv, line);
	count = split(csv, line, cells);
	/* Not "#" alone, which also starts a spreadsheet's "#REF!". */
	if (runs_on || span_skip(&start, "# "))
		return LINE_IGNORED;
	if (!is_meant_as_row(csv, count, cells))
		return span_size(start) && isdigit((uint8_t)*start.at) ?
			       LINE_STUMP :
			       LINE_OTHER;
	/* A dump leaves an unknown weight empty, and some programs drop that. */
	if (count + (header->width == header->place[COLUMN_WEIGHT] &&
		     !text->lines.unfinished) <
	    header->width)
		return text_complain(
			text,
			"only %zu of the %zu cells; mend or remove the line",
			count, header->width);
	row->does = DOES_LOAD;
	row->weight =
		!header->place[COLUMN_WEIGHT] && !header->place[COLUMN_WINDOW];
	for (int i = 0; i < NR_COLUMNS; i++)
		if (header->place[i] && !parse_cell(csv, i, cells[i], row))
			return complain(csv, i, cells[i]);
	row->does |= DOES_FETCH;
	return has_cut_weight(csv, row) ? LINE_STUMP : LINE_RECORD;
}

static void begin_window(struct csv *csv, const struct row *row)
{
	struct batch *batch = csv->text.batch;
	struct mst_window *window = &batch->window;

	batch_flush(batch);
	batch_number_thread(batch, (uint64_t)row->pid << 32 | row->tid);
	csv->window = row->window;
	window->space = window->pid = row->pid;
	window->tid = row->tid;
	/* Nothing lies between rows that each stand for themselves. */
	window->continues = row->weight == 1;
	if (row->weight != 1)
		batch_set_unweighted(batch);
	if (row->weight > 0)
		window->unit = MST_UNIT_ACCESSES;
	batch->weight = row->weight;
}

static void apply(struct text *text, const struct row *row)
{
	struct csv *csv = (struct csv *)text;
	const struct batch *batch = text->batch;
	bool is_point = row->weight != 1 && !csv->header.place[COLUMN_WINDOW];

	if (is_point || row->window != csv->window ||
	    row->pid != batch->window.pid || row->tid != batch->window.tid ||
	    row->weight != batch->weight)
		begin_window(csv, row);
	text_apply(text, row);
}

static const struct syntax syntax = {
	.state_size = sizeof(struct csv),
	.form = "a row of data under a header with 'addr'",
	.keeps_blanks = true,
	.parse = parse,
	.apply = apply,
};

static bool recognise(const uint8_t *head, size_t size)
{
	struct csv *survey = (struct csv *)text_survey(&syntax, head, size);
	const struct header *header = &survey->header;
	/* One heading alone may be a word in another format's title. */
	bool found = header->nr_known > 1 && header->delimiter != ' ';

	found |= survey->text.nr_records > survey->text.nr_others / 4;
	free(survey);
	return found && !memchr(head, 0, size);
}

static int open_csv(struct foreign *in)
{
	size_t size = stream_peek(in->stream, FOREIGN_HEAD_SIZE);
	struct csv *survey =
		(struct csv *)text_survey(&syntax, in->stream->at, size);
	int error = text_open(in, &syntax);
	struct csv *csv = in->state;

	radix_settle(&csv->radixes[COLUMN_ADDR], &survey->radixes[COLUMN_ADDR],
		     in, "addresses");
	/* Instructions are few, and written as the addresses are. */
	csv->radixes[COLUMN_IP] = csv->radixes[COLUMN_ADDR];
	csv->radixes[COLUMN_IP].is_hex |=
		!in->radix && survey->radixes[COLUMN_IP].is_hex;
	csv->text.ends_in_address =
		survey->header.place[COLUMN_ADDR] == survey->header.width;
	csv->mark = survey->mark;
	if (!csv->mark && survey->header.delimiter != ';')
		csv->mark = '.';
	if (!survey->header.place[COLUMN_KIND])
		in->info.capabilities &= ~MST_CAN_STORES;
	free(survey);
	return error;
}

const struct foreign_format csv_format = {
	.name = "csv",
	.description = "a table with a header, such as that of 'msctl dump'",
	.is_vague = true,
	.recognise = recognise,
	.open = open_csv,
	.read = text_read,
	.close = text_close,
};
