/* SPDX-License-Identifier: GPL-2.0 */
/* One self-contained page: the style, D3, the scripts of frame/ and the data. */
#ifndef REPORT_HTML_FRAME_H
#define REPORT_HTML_FRAME_H

#include <stdio.h>

#include <jansson.h>

/*
 * @script defines showPage(data). The object @data is first cut down to what a
 * browser opens at once: see html/fit.h. Write errors are left in the stream.
 */
void html_write(FILE *out, const char *script, json_t *data);

#endif
