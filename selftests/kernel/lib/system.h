/* SPDX-License-Identifier: GPL-2.0 */
/* Processes, users and the kernel's files, for C tests. */
#ifndef SELFTESTS_SYSTEM_H
#define SELFTESTS_SYSTEM_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Waits for @condition, for a minute or more, and tells whether it came true. */
#define eventually(condition)                                                  \
	({                                                                     \
		int tries_ = 6000;                                             \
		while (!(condition) && --tries_)                               \
			usleep(10000);                                         \
		tries_ > 0;                                                    \
	})

/* Runs @work, which never returns, in a child. */
pid_t spawn(void (*work)(void));
/* Work that stays in user mode. */
void spin(void);
void end_process(pid_t pid);
void pin(pid_t pid, int cpu);
uint64_t cpu_time_ns(pid_t pid);
/* Returns once the process has had that much more of a CPU. */
void let_run(pid_t pid, unsigned int ms);

/* Has a bit for each capability that is to be in effect. */
void use_capabilities(uint64_t capabilities);
void become(uid_t user, uint64_t capabilities);

void write_file(const char *path, const char *text);
/* The number after @key at the start of a line. */
long long read_number(const char *path, const char *key);

int load_module(void);
int unload_module(void);

#endif
