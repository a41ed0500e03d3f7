/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Whether a program can take the preloaded library unharmed. The library asks
 * too, between a vfork and an exec, so this allocates nothing.
 */
#ifndef OBJECTS_FITNESS_H
#define OBJECTS_FITNESS_H

#define PRELOAD_VARIABLE "LD_PRELOAD="

enum fitness {
	FIT,
	UNFIT_STATIC,
	UNFIT_FOREIGN, /* unreadable, or for another loader or machine */
	UNFIT_PRIVILEGED,
	UNFIT_SANITIZED,
	UNFIT_UNREACHABLE, /* it could not open the library */
	UNFIT_CRAMPED, /* the arena would count against a limit */
	UNFIT_SHELL, /* the C library runs it, past our hooks */
	NR_FITNESSES,
};

/* A script is judged by its interpreter. @preloads is its own LD_PRELOAD. */
enum fitness program_fitness(const char *path, const char *preloads);

/* The value that the loader would take, or "". Sets *@count to their number. */
const char *environment_preloads(char *const *environment,
				 unsigned long *count);

#endif
