// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "analysis/places.h"
#include "report/html/fit.h"

#define DATA_BYTES_MAX 8000000
#define STRING_BYTES_MAX 600

struct list {
	json_t *array;
	const char *key;
	size_t bytes;
};

static void shorten_string(json_t *string)
{
	const char *text = json_string_value(string);
	char shorter[STRING_BYTES_MAX + 16];
	int length = STRING_BYTES_MAX;

	if (json_string_length(string) < sizeof(shorter))
		return;
	while ((text[length] & 0xc0) == 0x80)
		length--;
	snprintf(shorter, sizeof(shorter), "%.*s...#%08x", length, text,
		 (unsigned int)hash_text(0, text));
	json_string_set(string, shorter);
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the views' keys, and no more */
static void shorten_strings(json_t *value)
{
	const char *key;
	json_t *member;
	size_t i;

	if (json_is_string(value))
		shorten_string(value);
	json_array_foreach(value, i, member)
		shorten_strings(member);
	json_object_foreach(value, key, member)
		shorten_strings(member);
}

static int count_piece(const char *text, size_t length, void *sum)
{
	size_t *bytes = sum;

	for (size_t i = 0; i < length; i++)
		*bytes += text[i] == '<' ? strlen(ESCAPED_LESS_THAN) : 1;
	return 0;
}

static size_t bytes_of(const json_t *value)
{
	size_t bytes = 0;

	json_dump_callback(value, count_piece, &bytes, PAGE_JSON_FLAGS);
	return bytes;
}

/* NOLINTNEXTLINE(misc-no-recursion): likewise */
static void find_largest(json_t *object, struct list *largest)
{
	const char *key;
	json_t *member;

	json_object_foreach(object, key, member) {
		size_t bytes = json_array_size(member) ? bytes_of(member) : 0;

		if (bytes > largest->bytes)
			*largest = (struct list){ member, key, bytes };
		find_largest(member, largest);
	}
}

void fit_page_data(json_t *data)
{
	json_t *shortened = json_object();

	shorten_strings(data);
	json_object_set_new(data, "shortened", shortened);
	while (bytes_of(data) > DATA_BYTES_MAX) {
		struct list largest = { 0 };
		size_t count;

		find_largest(data, &largest);
		count = json_array_size(largest.array);
		if (!count)
			return;
		json_object_set_new(shortened, largest.key, json_true());
		for (size_t i = count; i > count / 2; i--)
			json_array_remove(largest.array, i - 1);
	}
}
