/* SPDX-License-Identifier: GPL-2.0 */
/* One memory access of an instruction, and its address from register values. */
#ifndef X86_ACCESS_H
#define X86_ACCESS_H

#include <stdbool.h>
#include <stdint.h>

/* Numbered as in the encoding. */
enum x86_reg {
	RAX,
	RCX,
	RDX,
	RBX,
	RSP,
	RBP,
	RSI,
	RDI,
	R8,
	R9,
	R10,
	R11,
	R12,
	R13,
	R14,
	R15,
	NO_REG,
};

#define REG_BIT(reg) (1u << (reg))

enum x86_segment {
	SEG_FLAT,
	SEG_FS,
	SEG_GS,
};

/* With neither base nor index, disp is the address: so is RIP-relative. */
struct x86_mem {
	int64_t disp;
	uint8_t base;
	uint8_t index;
	uint8_t scale;
	uint8_t segment; /* enum x86_segment */
	bool addr32;
};

enum x86_form {
	FORM_PLAIN,
	FORM_TABLE, /* xlat: the index is its register's low byte */
	FORM_BIT, /* bt: a third register adds a signed number of bits */
	FORM_REPEATED, /* a rep string: one access for each element */
	FORM_MASKED, /* one access for each active lane, side by side */
	FORM_PACKED, /* compress and expand: active lanes, with no holes */
	FORM_GATHER, /* or scatter: the index is a vector */
};

#define X86_LANES_MAX 64

struct x86_access {
	struct x86_mem mem;
	uint16_t size; /* of one element or lane */
	uint8_t form; /* enum x86_form */
	bool store;
	uint8_t bit_reg;
	uint8_t lanes;
	uint8_t index_size; /* bytes in each element of a vector index */
};

static inline bool x86_has_lanes(const struct x86_access *access)
{
	return access->form >= FORM_MASKED;
}

/* The values of the registers that an access names; absent ones are ignored. */
struct x86_values {
	uint64_t base;
	uint64_t index;
	uint64_t bit;
	uint64_t fs_base;
};

/* bt reads the whole word of @size bytes that holds the bit. */
int64_t x86_bit_word_offset(uint64_t bit, unsigned int size);

/* Of the access itself, or of its first element or lane. */
static inline uint64_t x86_address(const struct x86_access *access,
				   struct x86_values values)
{
	const struct x86_mem *mem = &access->mem;
	uint64_t address = mem->disp;

	if (mem->base != NO_REG)
		address += values.base;
	if (access->form == FORM_TABLE)
		address += (uint8_t)values.index;
	else if (mem->index != NO_REG)
		address += values.index * mem->scale;
	if (access->form == FORM_BIT)
		address += x86_bit_word_offset(values.bit, access->size);
	if (mem->addr32)
		address = (uint32_t)address;
	return mem->segment == SEG_FS ? address + values.fs_base : address;
}

/*
 * Fills @addresses for the lanes that @mask has set, and returns their number.
 * @vector is the content of a gather's index register.
 */
unsigned int x86_lane_addresses(const struct x86_access *access,
				struct x86_values values, uint64_t mask,
				const void *vector,
				uint64_t addresses[X86_LANES_MAX]);

/* Whether it names a fixed place: a global, or a scalar in the frame. */
bool x86_is_constant(const struct x86_access *access);

#endif
