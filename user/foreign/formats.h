/* SPDX-License-Identifier: GPL-2.0 */
/* The table of formats, and which of them a file is in. */
#ifndef FOREIGN_FORMATS_H
#define FOREIGN_FORMATS_H

#include "foreign/format.h"

/* Stands for our own trace file, and has no operations. */
extern const struct foreign_format native_format;

/* In the order in which they are tried, and ending in NULL. */
extern const struct foreign_format *const foreign_formats[];

/* These return NULL if there is none, and consume nothing. */
const struct foreign_format *format_by_name(const char *name);
const struct foreign_format *format_of(struct stream *stream);
/* The cause and the remedy, for a kind of file that is known and not read. */
const char *format_refusal(struct stream *stream);

#endif
