/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Decodes much code fast. Programs repeat the same forms of instruction
 * with other displacements and immediates, so each form is decoded only once.
 */
#ifndef X86_MEMO_H
#define X86_MEMO_H

#include <memsamp/model.h>

#include "x86/insn.h"

/* All zero is an empty one. It holds at most 10 MiB. */
struct x86_memo {
	struct x86_node *nodes; /* a tree over the bytes that make a form */
	size_t nr_nodes;
	struct x86_pattern *patterns;
	size_t nr_patterns;
};

void x86_memo_free(struct x86_memo *memo);

/* These give what x86_decode() and x86_instruction_of() do. */
void x86_memo_decode(struct x86_memo *memo, struct x86_insn *insn, uint64_t pc,
		     const uint8_t *code, size_t size);
struct mst_instruction x86_memo_instruction(struct x86_memo *memo,
					    const struct x86_insn *insn);

#endif
