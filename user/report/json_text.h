/* SPDX-License-Identifier: GPL-2.0 */
#ifndef REPORT_JSON_TEXT_H
#define REPORT_JSON_TEXT_H

#include <jansson.h>

/* @text may be NULL, and need not be UTF-8. */
json_t *text_or_null(const char *text);

#endif
