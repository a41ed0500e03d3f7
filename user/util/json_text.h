/* SPDX-License-Identifier: GPL-2.0 */
#ifndef UTIL_JSON_TEXT_H
#define UTIL_JSON_TEXT_H

#include <jansson.h>

/* @text may be NULL, and need not be UTF-8. */
json_t *text_or_null(const char *text);

#endif
