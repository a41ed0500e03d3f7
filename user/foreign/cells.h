/* SPDX-License-Identifier: GPL-2.0 */
/* The cells of a CSV row, and numbers as spreadsheets write them. */
#ifndef FOREIGN_CELLS_H
#define FOREIGN_CELLS_H

#include "foreign/lines.h"

struct cells {
	struct span rest;
	char delimiter;
	bool has_ended;
	bool is_open; /* the line ended inside quotes */
};

/* The next cell, with no quotes or blanks around it. */
bool cells_next(struct cells *cells, struct span *cell);

enum number_verdict {
	NUMBER_GOOD,
	NUMBER_BAD,
	NUMBER_AMBIGUOUS, /* such as 1.234, with no mark known */
};

/*
 * A number that is not negative, with any thousands separators. *@mark is the
 * decimal mark or 0, and is set if it is 0 and the number shows which it is.
 */
enum number_verdict cell_real(struct span cell, char *mark, double *number);
/* A whole one: "12.0" and "1,234" will do. */
bool cell_whole(struct span cell, uint64_t *number);

#endif
