/* SPDX-License-Identifier: GPL-2.0 */
/* Which accesses move by a fixed step, or not at all, in their innermost loop. */
#ifndef INSTRUMENT_STRIDES_H
#define INSTRUMENT_STRIDES_H

#include "instrument/body.h"

/* For each instruction, a bit for each such access. The caller frees it. */
uint8_t *strides_find(const struct body *body);

#endif
