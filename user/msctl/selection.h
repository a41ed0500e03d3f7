/* SPDX-License-Identifier: GPL-2.0 */
/* The options that choose what an analysis takes, and how much it shows. */
#ifndef MSCTL_SELECTION_H
#define MSCTL_SELECTION_H

#include <getopt.h>

#include "analysis/view.h"

/* clang-format off */
#define SELECTION_OPTIONS \
	{ "block", required_argument, NULL, 'b' }, \
	{ "function", required_argument, NULL, 'f' }, \
	{ "object", required_argument, NULL, 'O' }, \
	{ "tid", required_argument, NULL, 't' }, \
	{ "time", required_argument, NULL, 'T' }, \
	{ "loads", no_argument, NULL, 'l' }, \
	{ "stores", no_argument, NULL, 's' }, \
	{ "top", required_argument, NULL, 'n' }

#define SELECTION_HELP \
	"  --top N          at most N rows in each ranking\n" \
	"  --block BYTES    the unit of reuse and data size: a power of two (default 64)\n" \
	"\nFilters, which hide all other accesses:\n" \
	"  --function NAME  this function, with what was inlined into it (repeatable)\n" \
	"  --object NAME    this object, by its name or its site in the objects view (repeatable)\n" \
	"  --tid TID        this thread (repeatable)\n" \
	"  --time FROM:TO   windows that start in this time, such as 2:3.5 or 100ms:\n" \
	"  --loads          loads\n" \
	"  --stores         stores\n"
/* clang-format on */

/* Makes room for the filters of @argc arguments. */
void selection_begin(struct analysis_options *options, int argc);
/*
 * Takes what getopt_long() returned, and refuses any but these options. Returns
 * 0, or what usage_error() did.
 */
int selection_take(struct analysis_options *options, int option, char **argv);
/* After the last option. */
void selection_settle(struct analysis_options *options);
void selection_free(struct analysis_options *options);

/* In columns. */
size_t output_width(void);

#endif
