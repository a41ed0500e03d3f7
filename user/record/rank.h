/* SPDX-License-Identifier: GPL-2.0 */
/* A process's rank in an MPI or Slurm job, from its environment. */
#ifndef RECORD_RANK_H
#define RECORD_RANK_H

#include <stdint.h>
#include <sys/types.h>

/* Both give MST_NO_ID for none. */
uint32_t own_rank(void);
/* Ours stands in where its own environment has none, or cannot be read. */
uint32_t rank_of_process(pid_t pid);

#endif
