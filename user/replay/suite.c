// SPDX-License-Identifier: GPL-2.0
/*
 * A suite can hold a hundred million indices, and Jansson would make an object
 * of each. So the list, its entries and their patterns are walked here, and
 * Jansson parses every other value.
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "replay/suite.h"
#include "stream/unpack.h"
#include "util/alloc.h"

#define NUMBER_MAX 128
#define ENTRIES_MAX (1U << 18)
#define TEXT_MAX (16U << 20)
/* Of what Jansson parses, for which it may take 80 times as much. */
#define VALUE_MAX (2U << 20)
/* So many digits cannot overflow. */
#define SAFE_DIGITS 18

struct parser {
	struct suite *suite;
	struct stream *in;
	uint64_t line;
	struct failure *failure;
};

struct config *suite_add(struct suite *suite)
{
	suite->configs = xgrow(suite->configs, &suite->capacity,
			       suite->count + 1, sizeof(*suite->configs));
	config_init(&suite->configs[suite->count]);
	return &suite->configs[suite->count++];
}

static void charge(struct suite *suite, const struct pattern *pattern)
{
	suite->memory -= MIN(suite->memory, pattern->length * sizeof(uint64_t));
}

bool suite_set(struct suite *suite, struct config *config,
	       const struct key *key, const char *text, struct failure *failure)
{
	/* Names and generators are kept as text. */
	suite->text_size += key->type == KEY_NUMBER ? 0 : strlen(text);
	if (suite->text_size > TEXT_MAX)
		return refuse(
			failure,
			"more than %u MiB of names and generators; split the suite",
			TEXT_MAX >> 20);
	if (!config_set(config, key, text, suite->memory, failure))
		return false;
	if (key->type == KEY_PATTERN)
		charge(suite, &config->pattern[key->place]);
	return true;
}

/* Skips white space. Returns the next byte, which stays unread, or EOF. */
static int next(struct parser *parser)
{
	struct stream *in = parser->in;

	for (; stream_peek(in, 1); in->at++) {
		int c = *in->at;

		if (c == '\n')
			parser->line++;
		else if (c != ' ' && c != '\t' && c != '\r')
			return c;
	}
	return EOF;
}

static bool take(struct parser *parser, int c)
{
	if (next(parser) != c)
		return false;
	parser->in->at++;
	return true;
}

static bool expected(struct parser *parser, const char *what)
{
	int c = next(parser);

	if (c == EOF)
		return refuse(parser->failure,
			      "bad JSON: the file ends where %s should be",
			      what);
	if (c < ' ' || c > '~')
		return refuse(parser->failure,
			      "bad JSON: byte 0x%02x stands where %s should be",
			      c, what);
	return refuse(parser->failure,
		      "bad JSON: '%c' stands where %s should be", c, what);
}

static void consume(struct parser *parser, size_t size)
{
	for (; size; size--)
		parser->line += *parser->in->at++ == '\n';
}

/* Any value, in a window that grows until it holds all of it. */
static json_t *read_value(struct parser *parser)
{
	const size_t flags = JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK |
			     JSON_DECODE_INT_AS_REAL;
	json_error_t error;

	next(parser);
	for (size_t window = NUMBER_MAX;;) {
		size_t peeked = stream_peek(parser->in, window);
		size_t ready = MIN(peeked, VALUE_MAX + NUMBER_MAX);
		json_t *value = json_loadb((const char *)parser->in->at, ready,
					   flags, &error);

		/* The window may end in a character or an escape. */
		if (ready < window ||
		    error.position + (size_t)NUMBER_MAX / 2 < ready) {
			consume(parser, MIN((size_t)error.position, ready));
			if (!value)
				failure_set(parser->failure, "bad JSON: %s",
					    error.text);
			return value;
		}
		json_decref(value);
		if (ready > VALUE_MAX && window > VALUE_MAX) {
			failure_set(
				parser->failure,
				"a value is longer than %u MiB; write a long pattern as a list of numbers",
				VALUE_MAX >> 20);
			return NULL;
		}
		window = MIN(4 * ready, VALUE_MAX + NUMBER_MAX);
	}
}

static bool starts_number(int c)
{
	return c == '-' || (c >= '0' && c <= '9');
}

/* Returns the length of the number at the stream's position. */
static size_t peek_number(struct stream *in)
{
	size_t ready = stream_peek(in, NUMBER_MAX), length = 0;

	while (length < MIN(ready, NUMBER_MAX - 1) && in->at[length] &&
	       strchr("0123456789.eE+-", in->at[length]))
		length++;
	return length;
}

/* Takes plain indices and their commas, while they and their room last. */
static void hurry(struct parser *parser, struct pattern *pattern)
{
	const uint8_t *at = parser->in->at, *end = parser->in->end;
	size_t length = pattern->length;

	while (end - at > SAFE_DIGITS + 2 && length < pattern->capacity) {
		const uint8_t *digit = at;
		uint64_t index = 0;

		if (*at == ' ' || *at == '\n') {
			parser->line += *at++ == '\n';
			continue;
		}
		while (digit < at + SAFE_DIGITS && (uint8_t)(*digit - '0') < 10)
			index = 10 * index + (*digit++ - '0');
		if (digit == at || *digit != ',')
			break;
		pattern->index[length++] = index;
		at = digit + 1;
	}
	pattern->length = length;
	parser->in->at = at;
}

static bool read_indices(struct parser *parser, struct pattern *pattern)
{
	struct stream *in = parser->in;

	pattern_clear(pattern);
	if (take(parser, ']'))
		return refuse(parser->failure,
			      "it is empty; give at least one index");
	do {
		uint64_t index;
		size_t length;

		hurry(parser, pattern);
		if (!starts_number(next(parser)))
			return expected(parser, "an index");
		length = peek_number(in);
		if (!parse_index((const char *)in->at, length, &index,
				 parser->failure))
			return refuse_at(parser->failure, "index %zu",
					 pattern->length);
		if (!pattern_append(pattern, index, parser->suite->memory,
				    parser->failure))
			return false;
		in->at += length;
	} while (take(parser, ','));
	charge(parser->suite, pattern);
	return take(parser, ']') || expected(parser, "',' or ']'");
}

/* From its text, since a double would round it. */
static bool read_number(struct parser *parser, struct config *config,
			const struct key *key)
{
	char text[NUMBER_MAX] = "";

	stream_read(parser->in, text, peek_number(parser->in));
	return suite_set(parser->suite, config, key, text, parser->failure);
}

/* With no @key, the value is skipped. */
static bool read_setting(struct parser *parser, struct config *config,
			 const struct key *key)
{
	static const char *const wanted[] = {
		[KEY_NAME] = "a string",
		[KEY_KERNEL] = "a string",
		[KEY_PATTERN] = "a list of indices or a string",
		[KEY_NUMBER] = "a number",
	};
	json_t *value;
	bool good;

	if (key && key->type == KEY_PATTERN && take(parser, '['))
		return read_indices(parser, &config->pattern[key->place]);
	if (key && starts_number(next(parser)))
		return read_number(parser, config, key);
	value = read_value(parser);
	if (!value || !key || (key->type == KEY_NAME && json_is_null(value)))
		good = value;
	else if (json_is_string(value))
		good = suite_set(parser->suite, config, key,
				 json_string_value(value), parser->failure);
	else
		good = refuse(parser->failure, "it must be %s",
			      wanted[key->type]);
	json_decref(value);
	return good;
}

static bool read_member(struct parser *parser, struct config *config)
{
	const char *name;
	json_t *string;
	bool good;

	if (next(parser) != '"')
		return expected(parser, "a key in double quotes");
	string = read_value(parser);
	if (!string)
		return false;
	name = json_string_value(string);
	good = take(parser, ':') ?
		       read_setting(parser, config, key_find(name)) :
		       expected(parser, "':'");
	if (!good)
		failure_prefix(parser->failure, "%.40s", name);
	json_decref(string);
	return good;
}

static bool read_members(struct parser *parser, struct config *config)
{
	if (!take(parser, '{'))
		return expected(parser, "'{'");
	if (take(parser, '}'))
		return true;
	do {
		if (!read_member(parser, config))
			return false;
	} while (take(parser, ','));
	config_prefer_generators(config);
	return take(parser, '}') || expected(parser, "',' or '}'");
}

static bool read_entries(struct parser *parser)
{
	struct suite *suite = parser->suite;
	bool is_list = take(parser, '[');

	if (!is_list && next(parser) != '{')
		return expected(parser, "the '[' of a list of configurations");
	if (is_list && take(parser, ']'))
		return refuse(
			parser->failure,
			"the suite is empty; give at least one configuration");
	do {
		if (next(parser) == ']')
			return refuse(
				parser->failure,
				"bad JSON: a comma follows the last entry; remove it");
		if (suite->count == ENTRIES_MAX)
			return refuse(parser->failure,
				      "more than %u entries; split the suite",
				      ENTRIES_MAX);
		if (!read_members(parser, suite_add(suite)))
			return false;
	} while (is_list && take(parser, ','));
	if (is_list && !take(parser, ']'))
		return expected(parser, "',' or ']'");
	return next(parser) == EOF || expected(parser, "the end of the file");
}

static bool read_stream(struct suite *suite, struct stream *in,
			struct failure *failure)
{
	struct parser parser = { suite, in, 1, failure };
	bool good;

	if (stream_starts_with(in, "\xef\xbb\xbf", 3))
		in->at += 3;
	good = read_entries(&parser);
	if (*in->failure)
		return refuse(failure, "%s: %s", suite->path, in->failure);
	if (good && !in->cut)
		return true;
	if (in->cut)
		failure_set(failure,
			    "the compressed file is cut off; copy it again");
	failure_prefix(failure, "line %" PRIu64, parser.line);
	return suite->count ? suite_blame(suite, suite->count - 1, failure) :
			      refuse_at(failure, "%s", suite->path);
}

bool suite_read(struct suite *suite, struct failure *failure)
{
	int fd = strcmp(suite->path, "-") != 0 ?
			 open(suite->path, O_RDONLY | O_CLOEXEC) :
			 dup(STDIN_FILENO);
	struct stream *in;
	struct stat status;
	bool good;

	if (fd >= 0 && !fstat(fd, &status) && S_ISDIR(status.st_mode)) {
		close(fd);
		fd = -1;
		errno = EISDIR;
	}
	if (fd < 0)
		return refuse(failure,
			      "cannot read %s: %s; name a JSON suite with -f",
			      suite->path, strerror(errno));
	in = unpack(stream_open(fd));
	good = read_stream(suite, in, failure);
	stream_close(in);
	return good;
}

bool suite_blame(const struct suite *suite, size_t id, struct failure *failure)
{
	const char *name = suite->configs[id].name;
	const char *path = suite->path ?: "command line";

	if (name)
		return refuse_at(failure, "%s: entry %zu (%.60s)", path, id,
				 name);
	return refuse_at(failure, "%s: entry %zu", path, id);
}

void suite_clear(struct suite *suite)
{
	for (size_t id = 0; id < suite->count; id++)
		config_clear(&suite->configs[id]);
	free(suite->configs);
}
