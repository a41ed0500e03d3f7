/* SPDX-License-Identifier: GPL-2.0 */
/* Curves on two logarithmic axes, as an SVG file that needs nothing else. */
#ifndef REPLAY_CHART_H
#define REPLAY_CHART_H

#include <stdbool.h>
#include <stdio.h>

/* Both are above 0. */
struct chart_point {
	double x;
	double y;
};

struct chart_series {
	char *name;
	struct chart_point *points;
	size_t count;
	size_t capacity;
};

/* A named place on the horizontal axis. */
struct chart_mark {
	char *name;
	double x;
};

struct chart {
	const char *title;
	const char *x_label;
	const char *y_label;
	bool has_binary_x; /* ticks at powers of two */
	const char *diagonal; /* the name of the line y = x, or NULL for none */
	struct chart_series *series;
	size_t nr_series;
	size_t capacity;
	struct chart_mark *marks;
	size_t nr_marks;
};

/* Adds a point to the series of that name, which may be new. */
void chart_add(struct chart *chart, const char *name, struct chart_point point);
void chart_mark(struct chart *chart, const char *name, double x);
/* It must have a point. */
void chart_write(struct chart *chart, FILE *out);
void chart_clear(struct chart *chart);

#endif
