// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "util/json_text.h"
#include "util/words.h"

json_t *text_or_null(const char *text)
{
	char *utf8 = text ? name_as_utf8(text) : NULL;
	json_t *value = utf8 ? json_string(utf8) : json_null();

	free(utf8);
	return value;
}
