// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "foreign/text.h"
#include "util/alloc.h"

#define LINES_PER_READ 1024
#define SURVEY_RECORDS 4096
#define TITLES_MAX 100
/* This many records show what lengths their lines have. */
#define LENGTHS_KNOWN 16

static bool is_comment(struct span line)
{
	return span_skip(&line, "#") || span_skip(&line, "//");
}

static enum verdict judge(struct text *text, struct span line, struct row *row)
{
	struct span trimmed = span_trim(line), field;
	enum verdict verdict;

	*row = (struct row){ 0 };
	*text->complaint = '\0';
	if (text->lines.overlong)
		return LINE_OTHER;
	verdict = text->syntax->parse(
		text, text->syntax->keeps_blanks ? line : trimmed, row);
	if (verdict == LINE_OTHER &&
	    (is_comment(trimmed) || !span_split(trimmed, &field, 1)))
		return LINE_IGNORED;
	return verdict;
}

static uint64_t length_bit(struct span line)
{
	return UINT64_C(1) << MIN(span_size(span_trim(line)), 63);
}

static void tally(struct text *text, enum verdict verdict, struct span line)
{
	if (verdict == LINE_RECORD) {
		text->nr_records++;
		text->lengths |= length_bit(line);
	} else if (verdict != LINE_IGNORED) {
		text->nr_titles += !text->nr_records;
		if (text->nr_others++)
			return;
		text->first_other = text->lines.number;
		text->first_other_text = span_excerpt(span_trim(line));
	}
}

struct text *text_survey(const struct syntax *syntax, const uint8_t *head,
			 size_t size)
{
	struct stream stream = { .at = head,
				 .end = head + size,
				 .ended = true };
	struct text *text = xcalloc(1, syntax->state_size);
	struct span line;
	struct row row;

	text->syntax = syntax;
	lines_begin(&text->lines, &stream);
	while (text->nr_records < SURVEY_RECORDS &&
	       lines_next(&text->lines, &line))
		tally(text, judge(text, line, &row), line);
	text->lines.stream = NULL;
	return text;
}

bool text_recognise(const struct syntax *syntax, const uint8_t *head,
		    size_t size)
{
	struct text *text = text_survey(syntax, head, size);
	uint64_t records = text->nr_records, others = text->nr_others;
	uint64_t titles = MIN(text->nr_titles, TITLES_MAX);

	free(text);
	if (syntax->is_distinctive)
		return 10 * records > others - titles;
	/* A lone number in prose or in binary data is no trace. */
	return 2 * records > others - titles && 4 * records >= titles &&
	       !memchr(head, 0, size);
}

int text_open(struct foreign *in, const struct syntax *syntax)
{
	struct text *text = xcalloc(1, syntax->state_size);

	in->state = text;
	text->in = in;
	text->syntax = syntax;
	text->ends_in_address = true;
	text->batch = xcalloc(1, sizeof(*text->batch));
	lines_begin(&text->lines, in->stream);
	return batch_open(text->batch, in, syntax->is_relative);
}

void text_close(struct foreign *in)
{
	struct text *text = in->state;

	batch_close(text->batch);
	free(text->batch);
	free(text);
}

void text_apply(struct text *text, const struct row *row)
{
	if (row->does & DOES_FETCH)
		text->ip = row->ip;
	if (row->does & DOES_LOAD)
		batch_add(text->batch, text->ip, row->addr, row->size,
			  MST_LOAD);
	if (row->does & DOES_STORE)
		batch_add(text->batch, text->ip, row->addr, row->size,
			  MST_STORE);
	text->nr_unknown += !!(row->does & DOES_UNKNOWN);
}

/*
 * Editors leave the last line open, too. One that reads as a record was cut
 * only if others were longer and none was of its length.
 */
static bool is_cut(const struct text *text, enum verdict verdict,
		   struct span line)
{
	const struct stream *stream = text->lines.stream;
	uint64_t length = length_bit(line);

	if (!text->lines.unfinished)
		return false;
	if (stream->cut || *stream->failure || verdict == LINE_STUMP)
		return true;
	if (verdict == LINE_WRONG)
		return text->nr_records;
	return verdict == LINE_RECORD && text->ends_in_address &&
	       text->nr_records >= LENGTHS_KNOWN && !(text->lengths & length) &&
	       text->lengths > length;
}

static int refuse(struct text *text, struct span line)
{
	if (!*text->complaint)
		text_complain(text, "'%s' is not %s; mend or remove the line",
			      span_excerpt(span_trim(line)).text,
			      text->syntax->form);
	return foreign_fail(text->in, "line %" PRIu64 ": %s",
			    text->lines.number, text->complaint);
}

static int finish(struct text *text)
{
	const struct stream *stream = text->lines.stream;

	if (text->syntax->finish)
		text->syntax->finish(text);
	if (!text->nr_records && text->nr_others)
		return foreign_fail(
			text->in,
			"line %" PRIu64
			": '%s' is not %s, and nor is any other line; check the format",
			text->first_other, text->first_other_text.text,
			text->syntax->form);
	if (!text->nr_records && !stream->cut)
		return foreign_fail(
			text->in,
			"holds no accesses, as no line is %s; trace the program again",
			text->syntax->form);
	if (text->nr_others)
		foreign_warn(text->in,
			     "passed over %" PRIu64
			     " line%s of other text, from line %" PRIu64
			     ": '%s'",
			     text->nr_others, text->nr_others == 1 ? "" : "s",
			     text->first_other, text->first_other_text.text);
	if (text->nr_unknown)
		foreign_warn(text->in,
			     "left out %" PRIu64
			     " of the accesses, as neither loads nor stores",
			     text->nr_unknown);
	return batch_finish(text->batch);
}

/* Returns as text_read() does. */
static int read_line(struct text *text)
{
	enum verdict verdict;
	struct span line;
	struct row row;

	if (!lines_next(&text->lines, &line))
		return finish(text);
	verdict = judge(text, line, &row);
	if (is_cut(text, verdict, line)) {
		foreign_cut(
			text->in,
			"cut short in line %" PRIu64
			", so the end of the run is missing; copy or trace it again",
			text->lines.number);
		return finish(text);
	}
	if (verdict == LINE_WRONG)
		return refuse(text, line);
	tally(text, verdict, line);
	if (verdict == LINE_RECORD)
		(text->syntax->apply ?: text_apply)(text, &row);
	return 1;
}

int text_read(struct foreign *in)
{
	struct text *text = in->state;
	uint64_t nr_windows = text->batch->nr_windows;
	int result = 1;

	for (int i = 0; i < LINES_PER_READ && result > 0 &&
			text->batch->nr_windows == nr_windows;
	     i++) {
		if (text->syntax->hurry && !text->lines.overlong)
			text->syntax->hurry(text);
		result = read_line(text);
	}
	return result;
}

enum verdict text_complain(struct text *text, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(text->complaint, sizeof(text->complaint), format, args);
	va_end(args);
	return LINE_WRONG;
}

unsigned int text_action(struct span word)
{
	static const struct {
		const char *word;
		unsigned int does;
	} words[] = {
		{ "load", DOES_LOAD },
		{ "store", DOES_STORE },
		{ "r", DOES_LOAD },
		{ "w", DOES_STORE },
		{ "l", DOES_LOAD },
		{ "s", DOES_STORE },
		{ "read", DOES_LOAD },
		{ "write", DOES_STORE },
		{ "ld", DOES_LOAD },
		{ "st", DOES_STORE },
		{ "m", DOES_LOAD | DOES_STORE },
		{ "rw", DOES_LOAD | DOES_STORE },
		{ "modify", DOES_LOAD | DOES_STORE },
	};

	if (span_size(word) && strchr(".:", word.end[-1]))
		word.end--;
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (span_is(word, words[i].word))
			return words[i].does;
	return 0;
}

bool text_size(struct span field, uint32_t *size)
{
	return span_decimal32(field, size) && *size <= ACCESS_SIZE_MAX;
}
