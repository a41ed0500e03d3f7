/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the routines, and marks every place that anything refers to. */
#ifndef INSTRUMENT_SURVEY_H
#define INSTRUMENT_SURVEY_H

#include "instrument/program.h"

void survey(struct program *program);

#endif
