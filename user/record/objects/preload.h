/* SPDX-License-Identifier: GPL-2.0 */
/* Gives a launched program that runs natively the library of record/plugin. */
#ifndef OBJECTS_PRELOAD_H
#define OBJECTS_PRELOAD_H

#include "record/objects/arena.h"

/*
 * For the front, whose descriptors the programs open by name. Returns the arena
 * and replaces *@environment with what the loader needs; the library undoes
 * that. If @program cannot take it, the arena says why. NULL if there is no room for one.
 */
struct arena *preload_prepare(const char *program, char ***environment);

#endif
