/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kernel restarts a preempted restartable sequence only if it runs at its
 * own address, so a translated one would corrupt per-CPU data silently. They are
 * found from __rseq_cs sections, from the kernel, and from constants and
 * registers that point at a descriptor, and always run natively.
 */
#ifndef BURST_RSEQ_H
#define BURST_RSEQ_H

#include <sys/user.h>

#include "record/burst/image.h"
#include "x86/insn.h"

/* Learns the sequences that the text's module declares. */
void rseq_read_section(struct image *image, struct text *text);
/* Whether @insn belongs to a sequence, arms one, or names a descriptor. */
bool rseq_involves(struct image *image, const struct x86_insn *insn);
/* Whether a stopped thread is in a sequence, or may be about to arm one. */
bool rseq_holds_thread(struct image *image, pid_t tid,
		       const struct user_regs_struct *regs);

#endif
