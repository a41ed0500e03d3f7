/* SPDX-License-Identifier: GPL-2.0 */
/* What a terminal can show beyond plain text. Files and pipes get none of it. */
#ifndef REPORT_TERMINAL_H
#define REPORT_TERMINAL_H

#include <stdbool.h>
#include <stdio.h>

#include "analysis/table.h"

struct terminal {
	FILE *out;
	bool is_terminal;
	bool has_color;
	bool has_blocks; /* the characters of Unicode that draw bars */
};

struct terminal terminal_of(FILE *out);

/* Up to @width columns, for a @share of 1. The caller frees it. */
char *terminal_bar(const struct terminal *terminal, double share, size_t width);

void terminal_print_title(const struct terminal *terminal, const char *text);
void terminal_print_aside(const struct terminal *terminal, const char *text);
void terminal_print_cell(const struct terminal *terminal, const char *text,
			 enum style style);

#endif
