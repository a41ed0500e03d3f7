// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "foreign/binanlys.h"
#include "foreign/lines.h"
#include "foreign/memgaze_config.h"
#include "util/alloc.h"
#include "util/map.h"

#define CLASS_CONSTANT_STORE 90

enum field {
	FIELD_PC,
	FIELD_CLASS,
	FIELD_OFFSET,
	FIELD_SCALE,
	FIELD_SKIPPED, /* later versions add this and the next two */
	FIELD_ORIGINAL_PC,
	FIELD_FUNCTION,
	NR_FIELDS,
};

struct binanlys {
	struct binanlys_entry *entries;
	size_t capacity;
	struct map places; /* from pc to 1 + index */
};

static bool parse_class(struct span field, struct binanlys_entry *entry)
{
	static const enum mst_class classes[] = {
		MST_CLASS_CONSTANT,
		MST_CLASS_STRIDED,
		MST_CLASS_IRREGULAR,
	};
	uint64_t class;

	if (span_is(field, "-1"))
		return true;
	if (!span_decimal(field, &class))
		return false;
	if (class == CLASS_CONSTANT_STORE) {
		entry->kind = MST_STORE;
		entry->static_class = MST_CLASS_CONSTANT;
	} else if (class < ARRAY_SIZE(classes)) {
		entry->static_class = classes[class];
	}
	return true;
}

/* Older versions write it in hexadecimal with "0x", newer ones in decimal. */
static bool parse_skipped(struct span field, uint32_t *skipped)
{
	uint64_t number = 0;

	if (span_size(field) && !span_decimal(field, &number) &&
	    !span_hex(field, &number))
		return false;
	*skipped = number;
	return number <= UINT32_MAX;
}

static bool parse_entry(const struct span fields[NR_FIELDS],
			struct binanlys_entry *entry)
{
	uint64_t offset, scale;

	if (!parse_class(fields[FIELD_CLASS], entry) ||
	    !span_hex(fields[FIELD_OFFSET], &offset) ||
	    !span_hex(fields[FIELD_SCALE], &scale) || scale > UINT32_MAX)
		return false;
	entry->offset = (int32_t)offset;
	entry->scale = scale;
	if (!span_hex(fields[FIELD_ORIGINAL_PC], &entry->original_pc))
		entry->original_pc = 0;
	return parse_skipped(fields[FIELD_SKIPPED], &entry->implied_loads);
}

static void add_entry(struct binanlys *table,
		      const struct binanlys_entry *entry)
{
	uint64_t place = map_get(&table->places, entry->pc);

	if (!place) {
		place = table->places.count + 1;
		map_put(&table->places, entry->pc, place);
	}
	table->entries =
		xgrow(table->entries, &table->capacity, place, sizeof(*entry));
	table->entries[place - 1] = *entry;
}

/* False for a line that is meant as an entry and is not one. */
static bool take_line(struct foreign *in, struct binanlys *table,
		      struct span line)
{
	struct binanlys_entry entry = { 0 };
	struct span fields[NR_FIELDS], name;

	span_split(line, fields, NR_FIELDS);
	if (!span_hex(fields[FIELD_PC], &entry.pc) ||
	    !span_has_digit(fields[FIELD_CLASS]))
		return !span_skip(&line, "0x");
	if (!parse_entry(fields, &entry))
		return false;
	name = (struct span){ fields[FIELD_FUNCTION].at, line.end };
	if (span_size(name))
		entry.function =
			foreign_keep_part(in, name.at, span_size(name));
	add_entry(table, &entry);
	return true;
}

static int read_entries(struct foreign *in, struct binanlys *table,
			struct stream *stream, const char *name)
{
	struct lines lines;
	struct span line;

	lines_begin(&lines, stream);
	while (lines_next(&lines, &line) && !stream->cut) {
		line = span_trim(line);
		if (lines.overlong || !take_line(in, table, line))
			return foreign_fail(
				in,
				"%s: line %" PRIu64
				": '%s' is not 'pc class offset scale'; mend or remove the line",
				name, lines.number, span_excerpt(line).text);
		if (foreign_are_too_many(in, lines.number))
			return foreign_fail(
				in,
				"%s: more than %" PRIu64
				" lines, which no program needs; check that MemGaze wrote it",
				name, lines.number - 1);
		if (foreign_error(in))
			return foreign_error(in);
	}
	if (stream->cut)
		return foreign_fail(in, "%s: cut short; copy it again", name);
	return *stream->failure ?
		       foreign_fail(in, "%s: %s", name, stream->failure) :
		       0;
}

static struct stream *open_table(struct foreign *in, const char **name)
{
	struct stream *stream = foreign_open_beside(in, ".binanlys", name);
	struct memgaze_config config;

	if (stream)
		return stream;
	memgaze_config_read(in, &config);
	return *config.binanlys ? foreign_open_near(in, config.binanlys, name) :
				  NULL;
}

int binanlys_load(struct foreign *in, struct binanlys **table)
{
	const char *name;
	struct stream *stream = open_table(in, &name);
	int error;

	*table = NULL;
	if (!stream)
		return 0;
	*table = xcalloc(1, sizeof(**table));
	error = read_entries(in, *table, stream, name);
	stream_close(stream);
	if (error) {
		binanlys_free(*table);
		*table = NULL;
	}
	return error;
}

const struct binanlys_entry *binanlys_find(const struct binanlys *table,
					   uint64_t pc)
{
	uint64_t place = table ? map_get(&table->places, pc) : 0;

	return place ? &table->entries[place - 1] : NULL;
}

void binanlys_free(struct binanlys *table)
{
	if (!table)
		return;
	map_clear(&table->places);
	free(table->entries);
	free(table);
}
