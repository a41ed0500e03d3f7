// SPDX-License-Identifier: GPL-2.0
/* What `valgrind --tool=lackey --trace-mem=yes` prints. */
#include <ctype.h>
#include <stdlib.h>

#include "foreign/text.h"
#include "trace/bytes.h"

/* Lackey pads addresses to this many digits. */
#define DIGITS_MIN 8
#define DIGITS_MAX 16
#define DIGITS_LIKELY 6
#define PREFIX_SIZE 3
/* More than the longest line that hurry() takes. */
#define PLAIN_LINE_MAX 32

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))
#define PREFIX(a, b) ((a) | (b) << 8 | ' ' << 16)

struct lackey {
	struct text text;
	bool has_banner;
	bool has_accesses; /* of a survey */
	bool expects_summary;
	uint64_t last_remark; /* the records before Valgrind's last line */
};

static unsigned int action_of(char letter)
{
	switch (letter) {
	case 'I':
		return DOES_FETCH;
	case 'L':
		return DOES_LOAD;
	case 'S':
		return DOES_STORE;
	case 'M':
		return DOES_LOAD | DOES_STORE;
	default:
		return 0;
	}
}

static enum verdict parse_record(struct span line, struct row *row)
{
	struct span fields[3];
	size_t count = span_split(line, fields, 3);
	bool has_address, has_size, is_long, is_laid_out;

	if (count > 3 || span_size(fields[0]) != 1)
		return LINE_OTHER;
	row->does = action_of(*fields[0].at);
	if (count == 1)
		return row->does ? LINE_STUMP : LINE_OTHER;
	has_address = span_hex(fields[1], &row->addr);
	has_size = text_size(fields[2], &row->size);
	row->ip = row->addr;

	/* With neither sign, as in "I found 42", it is the program's own. */
	is_long = span_size(fields[1]) >= DIGITS_LIKELY &&
		  (has_address || span_has_digit(fields[1]));
	is_laid_out = count == 3 && isblank((uint8_t)*fields[0].end) &&
		      *fields[1].end != ' ' &&
		      fields[1].end + 1 == fields[2].at;
	if (!is_long && !is_laid_out)
		return row->does && count == 2 && has_address ? LINE_STUMP :
								LINE_OTHER;
	if (has_address && has_size && row->does)
		return LINE_RECORD;
	return row->does || (has_address && has_size && is_laid_out) ?
		       LINE_WRONG :
		       LINE_OTHER;
}

/* A record follows on the same line if the program's output did not end it. */
static bool parse_tail(struct span line, struct row *row)
{
	const char *comma = memrchr(line.at, ',', span_size(line));
	const char *at = comma;

	while (at && at > line.at && hex_digit(at[-1]) < 16)
		at--;
	if (!at || comma - at < DIGITS_MIN || at - line.at < PREFIX_SIZE)
		return false;
	line.at = at - PREFIX_SIZE;
	return parse_record(line, row) == LINE_RECORD;
}

/* "==123== ...", or with "--" or "**". */
static bool is_remark(struct span line)
{
	return span_size(line) >= 5 && strchr("=-*", line.at[0]) &&
	       line.at[1] == line.at[0] && isdigit((uint8_t)line.at[2]);
}

static enum verdict parse(struct text *text, struct span line, struct row *row)
{
	struct lackey *lackey = (struct lackey *)text;
	enum verdict verdict = parse_record(line, row);

	if (verdict == LINE_RECORD || parse_tail(line, row)) {
		lackey->has_accesses |= row->does != DOES_FETCH;
		return LINE_RECORD;
	}
	if (is_remark(line)) {
		lackey->has_banner |= span_contains(line, "== Lackey, ");
		lackey->expects_summary |=
			span_contains(line, "== Using Valgrind");
		lackey->last_remark = text->nr_records;
		return LINE_IGNORED;
	}
	return span_skip(&line, "SB ") ? LINE_IGNORED : verdict;
}

/* Are all eight bytes lower-case hexadecimal digits? */
static inline bool all_hex(uint64_t bytes)
{
	uint64_t digit = (bytes + EACH_BYTE(0x80 - '0')) &
			 ~(bytes + EACH_BYTE(0x7f - '9'));
	uint64_t letter = (bytes + EACH_BYTE(0x80 - 'a')) &
			  ~(bytes + EACH_BYTE(0x7f - 'f'));

	return ((digit | letter) & ~bytes & EACH_BYTE(0x80)) == EACH_BYTE(0x80);
}

static inline uint64_t hex_value(uint64_t bytes)
{
	uint64_t value =
		(bytes & EACH_BYTE(0x0f)) + 9 * (bytes >> 6 & EACH_BYTE(1));

	value = (value << 4 | value >> 8) & 0x00ff00ff00ff00ff;
	value = (value << 8 | value >> 16) & 0x0000ffff0000ffff;
	return (value << 16 | value >> 32) & 0xffffffff;
}

/* Reads "address,size\n" just as Lackey writes it. Returns its end, or NULL. */
static inline const uint8_t *scan(const uint8_t *at, uint64_t *address,
				  uint32_t *size)
{
	const uint8_t *limit = at + DIGITS_MAX;
	uint64_t bytes = load_le64(at);
	unsigned int digit;

	if (!all_hex(bytes))
		return NULL;
	*address = hex_value(bytes);
	for (at += DIGITS_MIN; *at != ','; at++) {
		digit = hex_digit(*at);
		if (digit > 15 || at == limit)
			return NULL;
		*address = *address << 4 | digit;
	}
	*size = at[1] - '0';
	if (*size > 9)
		return NULL;
	if (at[2] == '\n')
		return at + 3;
	digit = at[2] - '0';
	if (digit <= 9) {
		*size = 10 * *size + digit;
		at++;
	}
	at += at[2] == '\r';
	return at[2] == '\n' ? at + 3 : NULL;
}

static void hurry(struct text *text)
{
	struct stream *stream = text->lines.stream;
	const uint8_t *at = stream->at, *end = stream->end;
	struct batch *batch = text->batch;
	uint64_t ip = text->ip, count = 0;

	for (const uint8_t *next; end - at >= PLAIN_LINE_MAX;
	     at = next, count++) {
		uint32_t prefix = load_le32(at) & 0xffffff, size;
		uint64_t address;

		next = scan(at + PREFIX_SIZE, &address, &size);
		if (!next)
			break;
		if (prefix == PREFIX('I', ' ')) {
			ip = address;
		} else if (prefix == PREFIX(' ', 'L') ||
			   prefix == PREFIX(' ', 'S')) {
			batch_add(batch, ip, address, size,
				  prefix == PREFIX(' ', 'S'));
		} else if (prefix == PREFIX(' ', 'M')) {
			batch_add(batch, ip, address, size, MST_LOAD);
			batch_add(batch, ip, address, size, MST_STORE);
		} else {
			break;
		}
	}
	stream->at = at;
	text->ip = ip;
	text->nr_records += count;
	text->lines.number += count;
}

static void finish(struct text *text)
{
	const struct lackey *lackey = (struct lackey *)text;

	if (lackey->has_banner && !text->nr_records)
		foreign_fail(
			text->in,
			"Lackey's output, but with no accesses; run valgrind --tool=lackey with --trace-mem=yes");
	else if (lackey->expects_summary &&
		 lackey->last_remark < text->nr_records)
		foreign_cut(
			text->in,
			"cut short before Valgrind's closing lines, so the end of the run is missing; copy or trace it again");
}

static const struct syntax syntax = {
	.state_size = sizeof(struct lackey),
	.form = "a Lackey record, such as ' L 04a1ade0,8'",
	.is_distinctive = true,
	.parse = parse,
	.hurry = hurry,
	.finish = finish,
};

static bool recognise(const uint8_t *head, size_t size)
{
	struct text *text = text_survey(&syntax, head, size);
	bool has_banner = ((struct lackey *)text)->has_banner;
	bool has_accesses = ((struct lackey *)text)->has_accesses;

	free(text);
	if (has_banner)
		return true;
	/* Dinero in capitals has the same fetches, and other accesses. */
	if (!has_accesses && dinero_format.recognise(head, size))
		return false;
	return text_recognise(&syntax, head, size);
}

static int open_lackey(struct foreign *in)
{
	int error = text_open(in, &syntax);
	struct text *text = in->state;

	text->ends_in_address = false;
	return error;
}

const struct foreign_format lackey_format = {
	.name = "lackey",
	.description = "valgrind --tool=lackey --trace-mem=yes",
	.recognise = recognise,
	.open = open_lackey,
	.read = text_read,
	.close = text_close,
};
