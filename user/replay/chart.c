// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "replay/chart.h"
#include "util/alloc.h"
#include "util/order.h"
#include "util/words.h"

/* In pixels. */
#define LEFT 90
#define TOP 50
#define RIGHT 690
#define BOTTOM 470
#define LEGEND (RIGHT + 24)
#define LINE_HEIGHT 19
#define CHARACTER_WIDTH 7

#define NAME_WIDTH_MAX 64
#define TICKS_MAX 10
#define GREY "#555"

/* Okabe and Ito's colours but yellow. With five shapes, 35 series all differ. */
static const char *const colours[] = {
	"#0072b2", "#d55e00", "#009e73", "#cc79a7",
	"#e69f00", "#56b4e9", "#000000",
};
static const char *const shapes[] = {
	"m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0z",
	"m-4-4h8v8h-8z",
	"m0-5l5 9h-10z",
	"m0-5l5 5l-5 5l-5-5z",
	"m0 5l5-9h-10z",
};
static const char *const dashes[] = { "none", "7 3", "2 3" };

/* Maps the values from @low to @high onto the pixels from @start to @end. */
struct scale {
	double low;
	double high;
	double start;
	double end;
};

struct canvas {
	FILE *out;
	struct scale x;
	struct scale y;
};

void chart_add(struct chart *chart, const char *name, struct chart_point point)
{
	struct chart_series *series;
	size_t n = 0;

	while (n < chart->nr_series && strcmp(chart->series[n].name, name) != 0)
		n++;
	if (n == chart->nr_series) {
		chart->series = xgrow(chart->series, &chart->capacity,
				      ++chart->nr_series, sizeof(*series));
		chart->series[n] =
			(struct chart_series){ .name = xstrdup(name) };
	}
	series = &chart->series[n];
	series->points = xgrow(series->points, &series->capacity,
			       series->count + 1, sizeof(point));
	series->points[series->count++] = point;
}

void chart_mark(struct chart *chart, const char *name, double x)
{
	chart->marks = xreallocarray(chart->marks, chart->nr_marks + 1,
				     sizeof(*chart->marks));
	chart->marks[chart->nr_marks++] =
		(struct chart_mark){ xstrdup(name), x };
}

static double pixel(const struct scale *scale, double value)
{
	return scale->start + (scale->end - scale->start) *
				      log(value / scale->low) /
				      log(scale->high / scale->low);
}

static void include(struct scale *scale, double value)
{
	scale->low = fmin(scale->low, value);
	scale->high = fmax(scale->high, value);
}

/* Leaves a margin, and a range wide enough to hold two ticks. */
static void widen(struct scale *scale, double least_ratio)
{
	double ratio = scale->high / scale->low;
	double margin = fmax(pow(ratio, 0.06), sqrt(least_ratio / ratio));

	scale->low /= margin;
	scale->high *= margin;
}

static void fit_scales(const struct chart *chart, struct canvas *canvas)
{
	canvas->x = (struct scale){ INFINITY, 0, LEFT, RIGHT };
	canvas->y = (struct scale){ INFINITY, 0, BOTTOM, TOP };
	for (size_t n = 0; n < chart->nr_series; n++)
		for (size_t i = 0; i < chart->series[n].count; i++) {
			struct chart_point point = chart->series[n].points[i];

			include(&canvas->x, point.x);
			include(&canvas->y, point.y);
			if (chart->diagonal)
				include(&canvas->y, point.x);
		}
	widen(&canvas->x, chart->has_binary_x ? 2 : 5);
	widen(&canvas->y, 5);
}

/* Ends a <text> element whose attributes are written. */
static void put_text(FILE *out, const char *text)
{
	char *printable = name_as_printable(text);

	name_shorten(printable, NAME_WIDTH_MAX);
	fputc('>', out);
	for (const char *c = printable; *c; c++) {
		/* XML has no U+FFFE or U+FFFF. */
		if (!strncmp(c, "\xef\xbf\xbe", 3) ||
		    !strncmp(c, "\xef\xbf\xbf", 3))
			c += 2;
		else if (strchr("<>&\"'", *c))
			fprintf(out, "&#%d;", *c);
		else
			fputc(*c, out);
	}
	fputs("</text>\n", out);
	free(printable);
}

static void put_label(FILE *out, double x, double y, const char *attributes,
		      const char *text)
{
	fprintf(out, "<text x='%.1f' y='%.1f' %s", x, y, attributes);
	put_text(out, text);
}

static void put_upright_label(FILE *out, double x, double y,
			      const char *attributes, const char *text)
{
	fprintf(out, "<text transform='translate(%.1f %.1f) rotate(-90)' %s", x,
		y, attributes);
	put_text(out, text);
}

static void put_tick(const struct canvas *canvas, const struct scale *scale,
		     double value, const char *text)
{
	double at = pixel(scale, value);

	if (value < scale->low || value > scale->high)
		return;
	if (scale == &canvas->x) {
		fprintf(canvas->out,
			"<path d='M%.1f %dV%d' stroke='#e2e2e2'/>\n", at, TOP,
			BOTTOM);
		put_label(canvas->out, at, BOTTOM + 18, "text-anchor='middle'",
			  text);
	} else {
		fprintf(canvas->out,
			"<path d='M%d %.1fH%d' stroke='#e2e2e2'/>\n", LEFT, at,
			RIGHT);
		put_label(canvas->out, LEFT - 8, at + 4, "text-anchor='end'",
			  text);
	}
}

static void put_decimal_ticks(const struct canvas *canvas,
			      const struct scale *scale)
{
	static const double steps[] = { 1, 2, 5 };
	size_t nr_steps =
		log10(scale->high / scale->low) < 3.5 ? ARRAY_SIZE(steps) : 1;

	for (int power = floor(log10(scale->low));
	     pow(10, power) <= scale->high; power++)
		for (size_t i = 0; i < nr_steps; i++) {
			double value = steps[i] * pow(10, power);
			struct words words = words_count(value);

			if (value < 1)
				snprintf(words.text, sizeof(words.text), "%g",
					 value);
			put_tick(canvas, scale, value, words.text);
		}
}

static void put_binary_ticks(const struct canvas *canvas,
			     const struct scale *scale)
{
	static const char *const units[] = { "",   "Ki", "Mi", "Gi",
					     "Ti", "Pi", "Ei" };
	int stride = 1 + (int)log2(scale->high / scale->low) / TICKS_MAX;

	for (int power = 0; power < 64; power += stride) {
		char text[16];

		snprintf(text, sizeof(text), "%d%s", 1 << power % 10,
			 units[power / 10]);
		put_tick(canvas, scale, ldexp(1, power), text);
	}
}

static void put_axes(const struct chart *chart, const struct canvas *canvas)
{
	FILE *out = canvas->out;

	if (chart->has_binary_x)
		put_binary_ticks(canvas, &canvas->x);
	else
		put_decimal_ticks(canvas, &canvas->x);
	put_decimal_ticks(canvas, &canvas->y);
	fprintf(out, "<path d='M%d %dV%dH%d' fill='none' stroke='" GREY "'/>\n",
		LEFT, TOP, BOTTOM, RIGHT);
	put_label(out, LEFT, TOP - 20, "font-size='16' font-weight='bold'",
		  chart->title);
	put_label(out, (LEFT + RIGHT) / 2.0, BOTTOM + 42,
		  "text-anchor='middle'", chart->x_label);
	put_upright_label(out, 20, (TOP + BOTTOM) / 2.0, "text-anchor='middle'",
			  chart->y_label);
}

static void put_diagonal(const struct canvas *canvas, const char *name)
{
	double low = fmax(canvas->x.low, canvas->y.low),
	       high = fmin(canvas->x.high, canvas->y.high);

	fprintf(canvas->out,
		"<path d='M%.1f %.1fL%.1f %.1fM%d %dh28' stroke='" GREY
		"' stroke-dasharray='10 5'/>\n",
		pixel(&canvas->x, low), pixel(&canvas->y, low),
		pixel(&canvas->x, high), pixel(&canvas->y, high), LEGEND, TOP);
	put_label(canvas->out, LEGEND + 36, TOP + 4, "", name);
}

static int compare_marks(const void *a, const void *b)
{
	const struct chart_mark *first = a, *second = b;

	return COMPARE(first->x, second->x);
}

/* Names hang below the axis, pushed aside where they would overlap. */
static void put_marks(struct chart *chart, const struct canvas *canvas)
{
	double label = 0;

	if (chart->nr_marks)
		qsort(chart->marks, chart->nr_marks, sizeof(*chart->marks),
		      compare_marks);
	for (size_t n = 0; n < chart->nr_marks; n++) {
		double x = pixel(&canvas->x, chart->marks[n].x);

		label = fmax(x, label + LINE_HEIGHT);
		fprintf(canvas->out,
			"<path d='M%.1f %dV%dM%.1f %dL%.1f %d' stroke='" GREY
			"' stroke-dasharray='1 3'/>\n",
			x, TOP, BOTTOM, x, BOTTOM + 48, label, BOTTOM + 62);
		put_upright_label(canvas->out, label + 4, BOTTOM + 66,
				  "text-anchor='end'", chart->marks[n].name);
	}
}

static int compare_points(const void *a, const void *b)
{
	const struct chart_point *first = a, *second = b;

	return COMPARE(first->x, second->x);
}

static void put_series(const struct canvas *canvas, struct chart_series *series,
		       size_t n, int legend_y)
{
	const char *colour = colours[n % ARRAY_SIZE(colours)],
		   *shape = shapes[n % ARRAY_SIZE(shapes)];
	FILE *out = canvas->out;

	qsort(series->points, series->count, sizeof(*series->points),
	      compare_points);
	fprintf(out,
		"<path fill='none' stroke='%s' stroke-width='1.6' stroke-dasharray='%s' d='M%d %dh28",
		colour, dashes[n / ARRAY_SIZE(colours) % ARRAY_SIZE(dashes)],
		LEGEND, legend_y);
	for (size_t i = 0; i < series->count; i++)
		fprintf(out, "%c%.1f %.1f", i ? 'L' : 'M',
			pixel(&canvas->x, series->points[i].x),
			pixel(&canvas->y, series->points[i].y));
	fprintf(out, "'/>\n<path fill='%s' d='M%d %d%s'/>\n", colour,
		LEGEND + 14, legend_y, shape);
	for (size_t i = 0; i < series->count; i++) {
		struct chart_point point = series->points[i];

		fprintf(out,
			"<path fill='%s' d='M%.1f %.1f%s'><title>%.8g, %g</title></path>\n",
			colour, pixel(&canvas->x, point.x),
			pixel(&canvas->y, point.y), shape, point.x, point.y);
	}
	put_label(out, LEGEND + 36, legend_y + 4, "", series->name);
}

static size_t text_pixels(const char *text)
{
	size_t width = name_width(text);

	return CHARACTER_WIDTH * MIN(width, NAME_WIDTH_MAX) + LINE_HEIGHT;
}

static void put_head(const struct chart *chart, FILE *out)
{
	size_t legend = text_pixels(chart->diagonal ?: ""), marks = 0, width,
	       height;

	for (size_t n = 0; n < chart->nr_series; n++)
		legend = MAX(legend, text_pixels(chart->series[n].name));
	for (size_t n = 0; n < chart->nr_marks; n++)
		marks = MAX(marks, text_pixels(chart->marks[n].name));
	width = LEGEND + 36 + legend;
	height = MAX(BOTTOM + 60 + marks,
		     TOP + LINE_HEIGHT * (chart->nr_series + 1));
	fprintf(out,
		"<svg xmlns='http://www.w3.org/2000/svg' width='%zu' height='%zu' viewBox='0 0 %zu %zu' font-family='sans-serif' font-size='12'>\n"
		"<rect width='100%%' height='100%%' fill='white'/>\n",
		width, height, width, height);
}

void chart_write(struct chart *chart, FILE *out)
{
	struct canvas canvas = { .out = out };

	fit_scales(chart, &canvas);
	put_head(chart, out);
	put_axes(chart, &canvas);
	if (chart->diagonal)
		put_diagonal(&canvas, chart->diagonal);
	put_marks(chart, &canvas);
	for (size_t n = 0; n < chart->nr_series; n++)
		put_series(&canvas, &chart->series[n], n,
			   TOP + LINE_HEIGHT * (n + !!chart->diagonal));
	fputs("</svg>\n", out);
}

void chart_clear(struct chart *chart)
{
	for (size_t n = 0; n < chart->nr_series; n++) {
		free(chart->series[n].name);
		free(chart->series[n].points);
	}
	for (size_t n = 0; n < chart->nr_marks; n++)
		free(chart->marks[n].name);
	free(chart->series);
	free(chart->marks);
}
