/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The table that "msctl instrument" leaves in its output: what each ptwrite
 * stands for. It is one ELF note, and its numbers are little-endian.
 *
 * The file holds link-time addresses, which strip does not change. Loading
 * turns every place into an offset in that file, as mappings and sites use.
 */
#ifndef DECODE_X86_PTWRITE_TABLE_H
#define DECODE_X86_PTWRITE_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PTWRITE_SECTION ".note.memsamp.ptwrite"
#define PTWRITE_NOTE_OWNER "memsamp"
#define PTWRITE_NOTE_TYPE 0x575450 /* "PTW" */
/* Version 1 is the same without PTWRITE_REPEATED. */
#define PTWRITE_VERSION 2
/* Of each ptwrite, all of which write a 64-bit register. */
#define PTWRITE_LENGTH 5

enum ptwrite_table_flag {
	PTWRITE_NOP_FORM = 1, /* nops stand in for the ptwrites */
	PTWRITE_HAS_STORES = 2,
	PTWRITE_NO_PROXIES = 4, /* constant loads are traced like others */
	PTWRITE_CHOSEN_FUNCTIONS = 8,
};

/* Followed by the functions, then the sites, each in order of place. */
struct ptwrite_header {
	uint32_t version;
	uint32_t checksum; /* CRC-32 of all that follows it */
	uint32_t flags; /* enum ptwrite_table_flag */
	uint32_t nr_functions;
	uint64_t nr_sites;
};

struct ptwrite_function {
	uint64_t copy; /* the code that runs */
	uint64_t original;
	uint32_t copy_size;
	uint32_t original_size;
};

enum ptwrite_role {
	PTWRITE_ONLY,
	PTWRITE_FIRST, /* the base; the next instruction is its second */
	PTWRITE_SECOND, /* the index */
};

enum ptwrite_site_flag {
	PTWRITE_LOAD = 1,
	PTWRITE_STORE = 2, /* with PTWRITE_LOAD: a load, then a store */
	PTWRITE_WRAP32 = 4,
	PTWRITE_IP_RELATIVE = 8, /* to the ptwrite itself */
	/* The first of the pair gives a number of elements, and the second their start. */
	PTWRITE_REPEATED = 16,
};

/* The two of a pair differ only in place and role. */
struct ptwrite_site {
	uint64_t place; /* of the ptwrite */
	uint64_t original; /* of the instruction that it traces */
	int64_t displacement;
	uint32_t implied_loads; /* constant loads of the block, beside this */
	uint16_t size;
	uint8_t role; /* enum ptwrite_role */
	uint8_t scale; /* of the last payload; 0 if that has no meaning */
	uint8_t flags; /* enum ptwrite_site_flag */
	uint8_t static_class; /* enum mst_class */
	uint8_t reserved[6];
};

struct ptwrite_table {
	uint32_t flags; /* enum ptwrite_table_flag */
	struct ptwrite_function *functions;
	size_t nr_functions;
	struct ptwrite_site *sites;
	size_t nr_sites;
};

enum ptwrite_form {
	PTWRITE_ABSENT, /* not instrumented, or not an ELF file */
	PTWRITE_REAL,
	PTWRITE_NOPS,
	PTWRITE_UNREADABLE, /* damaged, or from a newer msctl */
};

/* Reads only the table's header. Neither call closes @fd or moves it. */
enum ptwrite_form ptwrite_form_of(int fd);
/* Leaves @table empty unless it returns PTWRITE_REAL or PTWRITE_NOPS. */
enum ptwrite_form ptwrite_table_load(struct ptwrite_table *table, int fd);
void ptwrite_table_free(struct ptwrite_table *table);

/* The ptwrite at @offset in the file, or NULL. */
const struct ptwrite_site *ptwrite_table_find(const struct ptwrite_table *table,
					      uint64_t offset);

/* Of a header and the @size - sizeof(header) bytes that follow it. */
uint32_t ptwrite_checksum(const void *header, size_t size);

/*
 * The address of an access, from its last (only or second) ptwrite, which ran
 * at @ip and gave @payload. @first is what the first of a pair gave.
 */
static inline uint64_t ptwrite_address(const struct ptwrite_site *site,
				       uint64_t ip, uint64_t first,
				       uint64_t payload)
{
	uint64_t address = payload * site->scale + site->displacement;

	if (site->role == PTWRITE_SECOND && !(site->flags & PTWRITE_REPEATED))
		address += first;
	if (site->flags & PTWRITE_IP_RELATIVE)
		address += ip;
	return site->flags & PTWRITE_WRAP32 ? (uint32_t)address : address;
}

#endif
