/* SPDX-License-Identifier: GPL-2.0 */
/* Whether a command that is about to run would execute ptwrite. */
#ifndef DECODE_X86_PTWRITE_PROGRAM_H
#define DECODE_X86_PTWRITE_PROGRAM_H

#include <stdbool.h>

/*
 * The path of an instrumented file with real ptwrites that @command would load,
 * or NULL; the caller frees it. Looks at the program, found as by execvp(), and
 * at the libraries that LD_PRELOAD, LD_LIBRARY_PATH and run paths lead to. Runs
 * nothing, and so cannot know of dlopen() or of the system's own folders.
 */
char *ptwrite_find_in_program(const char *command);

/*
 * False if the symbols of the program at @path show that it can neither start
 * another nor load a library.
 */
bool ptwrite_may_come_later(const char *path);

#endif
