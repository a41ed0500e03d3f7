/* SPDX-License-Identifier: GPL-2.0 */
/* What the steps of rewriting know of the input, and plan for the output. */
#ifndef INSTRUMENT_PROGRAM_H
#define INSTRUMENT_PROGRAM_H

#include "decode/x86_ptwrite_table.h"
#include "instrument/frames.h"
#include "instrument/instrument.h"
#include "x86/insn.h"

#define JUMP_LENGTH 5
#define ENDBR_LENGTH 4
#define INT3 0xcc

/* What is known of one byte of the input. */
enum mark {
	MARK_INSN = 0x01, /* an instruction of a routine starts here */
	MARK_PADDING = 0x02, /* between routines */
	MARK_TARGET = 0x04, /* of a direct transfer, a symbol or an exception */
	MARK_CASE = 0x08, /* of a proven jump table */
	MARK_GUESSED = 0x10, /* of what might be a jump table */
	MARK_TAKEN = 0x20, /* code holds its address */
	MARK_STORED = 0x40, /* data holds its address */
	MARK_PINNED = 0x80, /* the kernel or the loader relies on its address */
};

/* Control may arrive other than from the instruction before. */
#define MARK_ENTERED                                                           \
	(MARK_TARGET | MARK_CASE | MARK_GUESSED | MARK_TAKEN | MARK_STORED)

enum piece_kind {
	PIECE_DROPPED,
	PIECE_COPY,
	PIECE_RIP_RELATIVE,
	PIECE_SHORT_JUMP,
	PIECE_JUMP, /* or call */
	PIECE_THROUGH_SLOT, /* either, to the address that its target holds */
	PIECE_LOOP,
};

/* One instruction. In the copy: padding, then its ptwrites, then itself. */
struct piece {
	uint64_t target;
	uint32_t from; /* offset in the original */
	uint32_t to; /* offset of its first ptwrite in the copy */
	uint8_t kind; /* enum piece_kind */
	uint8_t length; /* in the copy */
	uint8_t condition; /* as for x86_jump() */
	uint8_t alignment; /* or 0 */
	uint8_t loop_pieces; /* of a short loop that starts here, or 0 */
	uint8_t padding;
	bool is_inert; /* it only falls through, and adds nothing to a trace */
	uint8_t nr_probes;
	uint8_t probes[2 * X86_ACCESSES_MAX]; /* registers */
};

/* A function, or a part that the compiler split off from one. */
struct routine {
	uint64_t start;
	uint64_t end;
	const struct frame *frame; /* or NULL */
	const char *name; /* or NULL */
	const char *hazard; /* why it must be left alone, or NULL */
	bool is_chosen;
	bool jumps_indirectly;
	size_t first_case;
	size_t nr_cases;

	/* A last piece stands for the routine's end. None if not rewritten. */
	struct piece *pieces;
	size_t nr_pieces;
	uint64_t copy;
	uint32_t copy_size;
};

/* An entry of a proven jump table. */
struct jump_case {
	uint64_t jump;
	uint64_t entry;
	uint64_t base; /* of a 32-bit entry; 0 for a 64-bit, absolute one */
	uint64_t target;
};

/* The content of a new section. */
struct part {
	uint64_t address;
	struct buffer bytes;
};

static inline uint64_t part_end(const struct part *part)
{
	return part->address + part->bytes.size;
}

struct program {
	const struct instrument_options *options;
	struct image image;
	struct frames frames;
	uint8_t *marks; /* enum mark, for each byte of the file */

	struct routine *routines; /* in order, and apart */
	size_t nr_routines;
	struct jump_case *cases;
	size_t nr_cases;
	size_t cases_capacity;
	struct ptwrite_site *sites; /* result.ptwrites of them */
	size_t sites_capacity;

	struct instrument_result result;
	size_t omissions_capacity;
};

void program_free(struct program *program);

/* These ignore an address that is not in the file. */
void program_mark(struct program *program, uint64_t address, enum mark mark);
void program_unmark(struct program *program, uint64_t address, enum mark mark);
unsigned int program_marks(const struct program *program, uint64_t address);

bool program_is_chosen(const struct program *program, uint64_t start,
		       uint64_t end);
void program_omit(struct program *program, enum instrument_scope scope,
		  uint64_t address, const char *reason);
void program_decode(const struct program *program, struct x86_insn *insn,
		    uint64_t address, uint64_t end);
bool program_has_endbr(const struct program *program, uint64_t address);

struct routine *program_routine_at(const struct program *program,
				   uint64_t address);
/* Where to go for @address: into a copy if there is one, or else there. */
uint64_t program_translate(const struct program *program, uint64_t address);

static inline bool routine_holds(const struct routine *routine,
				 uint64_t address)
{
	return address >= routine->start && address < routine->end;
}

/* Of the instruction at @offset in the original, or of its end; else NULL. */
const struct piece *routine_piece(const struct routine *routine,
				  uint64_t offset);
/* The marks of all its bytes but the first. */
unsigned int routine_inner_marks(const struct program *program,
				 const struct routine *routine);

#endif
