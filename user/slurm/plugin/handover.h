/* SPDX-License-Identifier: GPL-2.0 */
/* What the Slurm plugin tells memsamp-task, in the task's environment. */
#ifndef SLURM_HANDOVER_H
#define SLURM_HANDOVER_H

/* The task's own argv[0], if memsamp-task has taken its place. */
#define HANDOVER_COMMAND "MEMSAMP_TASK_COMMAND"
#define HANDOVER_MSCTL "MEMSAMP_TASK_MSCTL"
/* Options of `msctl record` without their dashes, between commas. */
#define HANDOVER_OPTIONS "MEMSAMP_TASK_OPTIONS"

#endif
