// SPDX-License-Identifier: GPL-2.0
/* MemGaze's .trace: "pc address cpu seconds sample", and later a module's id. */
#include <string.h>

#include "foreign/binanlys.h"
#include "foreign/callpath.h"
#include "foreign/memgaze_config.h"
#include "foreign/text.h"
#include "util/clock.h"
#include "util/map.h"

#define MODULES_MAX 65536
#define NS_DIGITS 9

enum field {
	FIELD_PC,
	FIELD_ADDRESS,
	FIELD_CPU,
	FIELD_TIME,
	FIELD_SAMPLE,
	FIELD_MODULE,
	NR_FIELDS,
};

struct memgaze {
	struct text text;
	struct binanlys *binanlys;
	struct callpath callpath;
	struct map modules; /* from the file's id to 1 + ours */
	bool lists_modules;
	bool has_begun;
	bool has_indexed;
	uint64_t sample;
};

/* As Python writes them: perhaps negative, and in Python 2 with an "L". */
static bool parse_address(struct span field, uint64_t *address)
{
	bool is_negative = span_skip(&field, "-");

	field.end -= span_size(field) && field.end[-1] == 'L';
	if (!span_hex(field, address))
		return false;
	if (is_negative)
		*address = -*address;
	return true;
}

static bool parse_time(struct span field, uint64_t *ns)
{
	const char *point = memchr(field.at, '.', span_size(field));
	uint64_t seconds, fraction;
	struct span digits;

	if (!point)
		return false;
	digits = (struct span){ point + 1, field.end };
	if (!span_decimal((struct span){ field.at, point }, &seconds) ||
	    seconds >= UINT64_MAX / NS_PER_S || span_size(digits) > NS_DIGITS ||
	    !span_decimal(digits, &fraction))
		return false;
	for (size_t i = span_size(digits); i < NS_DIGITS; i++)
		fraction *= 10;
	*ns = seconds * NS_PER_S + fraction;
	return true;
}

/* "name id". The module that --binary stands for is left to that. */
static void add_module(struct memgaze *memgaze, struct span line)
{
	struct foreign *in = memgaze->text.in;
	struct span number = { line.end, line.end };
	struct mst_module module = { 0 };
	uint32_t id;

	while (number.at > line.at && hex_digit(number.at[-1]) < 10)
		number.at--;
	if (!in || !span_decimal32(number, &id) ||
	    memgaze->text.lines.number > MODULES_MAX)
		return;
	line = span_trim((struct span){ line.at, number.at });
	module.path = foreign_keep_part(in, line.at, span_size(line));
	if (in->binary && !strcmp(basename(module.path), basename(in->binary)))
		return;
	map_put(&memgaze->modules, id,
		1 + foreign_add_module(in, &module, NULL));
}

/* Samples count up, so a last one that does not has lost digits. */
static bool has_cut_sample(const struct memgaze *memgaze, const struct row *row)
{
	return memgaze->text.lines.unfinished && row->window < memgaze->sample;
}

static enum verdict parse(struct text *text, struct span line, struct row *row)
{
	struct memgaze *memgaze = (struct memgaze *)text;
	struct span fields[NR_FIELDS];
	size_t count = span_split(line, fields, NR_FIELDS);
	bool has_pc = parse_address(fields[FIELD_PC], &row->ip);
	bool has_time = parse_time(fields[FIELD_TIME], &row->time_ns);

	if (!span_decimal32(fields[FIELD_MODULE], &row->module))
		row->module = MST_NO_ID;
	if (has_pc && has_time && count <= NR_FIELDS &&
	    parse_address(fields[FIELD_ADDRESS], &row->addr) &&
	    span_decimal32(fields[FIELD_CPU], &row->cpu) &&
	    span_decimal(fields[FIELD_SAMPLE], &row->window))
		return has_cut_sample(memgaze, row) ? LINE_STUMP : LINE_RECORD;
	if (span_is(fields[0], "DSO:") || span_is(fields[0], "TRACE:")) {
		memgaze->lists_modules = span_is(fields[0], "DSO:");
		return LINE_IGNORED;
	}
	if (memgaze->lists_modules && !text->nr_records) {
		add_module(memgaze, line);
		return LINE_IGNORED;
	}
	if (span_skip(&line, "0x") || (has_pc && has_time))
		return LINE_WRONG;
	return has_pc && span_has_digit(fields[FIELD_PC]) ? LINE_STUMP :
							    LINE_OTHER;
}

static uint32_t site_of(struct memgaze *memgaze, const struct row *row)
{
	const struct binanlys_entry *entry =
		binanlys_find(memgaze->binanlys, row->ip);
	struct foreign_site site = {
		.module = map_get(&memgaze->modules, row->module) - 1,
		.ip = row->ip,
	};

	if (site.module != MST_NO_ID)
		site.offset = row->ip;
	if (entry) {
		site.kind = entry->kind;
		site.static_class = entry->static_class;
		site.implied_loads = entry->implied_loads;
		site.function = entry->function;
		memgaze->has_indexed |= entry->scale > 1;
	}
	return batch_site(memgaze->text.batch, site);
}

static void apply(struct text *text, const struct row *row)
{
	struct memgaze *memgaze = (struct memgaze *)text;
	struct mst_window *window = &text->batch->window;

	if (!memgaze->has_begun || row->window != memgaze->sample) {
		batch_flush(text->batch);
		memgaze->has_begun = true;
		memgaze->sample = row->window;
		window->continues = false;
		window->cpu = row->cpu;
		window->start_ns = row->time_ns;
		callpath_find(&memgaze->callpath, text->in, row->window,
			      window);
	}
	window->end_ns = row->time_ns;
	batch_put(text->batch, site_of(memgaze, row), row->addr);
}

static void finish(struct text *text)
{
	if (((struct memgaze *)text)->has_indexed)
		foreign_warn(
			text->in,
			"MemGaze leaves the scale out of indexed addresses, so some here are likely wrong; for the true ones, read its perf.data in place of this");
}

static const struct syntax syntax = {
	.state_size = sizeof(struct memgaze),
	.form = "a MemGaze record: pc, address, CPU, seconds and sample",
	.is_distinctive = true,
	.is_relative = true,
	.parse = parse,
	.apply = apply,
	.finish = finish,
};

static bool recognise(const uint8_t *head, size_t size)
{
	return text_recognise(&syntax, head, size);
}

static int open_memgaze(struct foreign *in)
{
	int error = text_open(in, &syntax);
	struct memgaze *memgaze = in->state;
	struct memgaze_config config;

	/* The trace holds neither the period nor which accesses are stores. */
	batch_set_unweighted(memgaze->text.batch);
	in->info.capabilities &= ~MST_CAN_STORES;
	memgaze_config_read(in, &config);
	if (config.period)
		batch_set_period(memgaze->text.batch, config.period);
	callpath_open(&memgaze->callpath, in);
	return error ? error : binanlys_load(in, &memgaze->binanlys);
}

static void close_memgaze(struct foreign *in)
{
	struct memgaze *memgaze = in->state;

	binanlys_free(memgaze->binanlys);
	callpath_close(&memgaze->callpath);
	map_clear(&memgaze->modules);
	text_close(in);
}

const struct foreign_format memgaze_format = {
	.name = "memgaze",
	.description =
		"MemGaze's .trace, with the .binanlys and .callpath beside it",
	.recognise = recognise,
	.open = open_memgaze,
	.read = text_read,
	.close = close_memgaze,
};
