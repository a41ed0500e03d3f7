/* SPDX-License-Identifier: GPL-2.0 */
/* Places in an ELF file to functions and lines, and names back to places. */
#ifndef SYMBOL_SYMBOL_H
#define SYMBOL_SYMBOL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <memsamp/model.h>

#define SYMBOL_MAX_FRAMES 64

/* Every call locks the file, so threads may share one. */
struct symbol_file;

/* Offsets in the file; end is exclusive. */
struct symbol_range {
	uint64_t start;
	uint64_t end;
	bool is_entry; /* start is where calls enter the function */
};

/*
 * Takes over @fd, which may be -1 for a file that could not be opened: such a
 * file has a path and nothing else. Reads nothing until it is asked to.
 */
struct symbol_file *symbol_open(int fd, const char *path);
void symbol_close(struct symbol_file *file);

const char *symbol_path(const struct symbol_file *file);
/* Its path and build id, which last as long as the file. */
void symbol_describe(struct symbol_file *file, struct mst_module *module);

/*
 * Names the instruction at @offset: first the innermost function with the
 * instruction's line, then each function that it was inlined into, with the
 * line of the call. Returns the number of frames, at least 1. The strings last
 * as long as the file.
 */
size_t symbol_resolve(struct symbol_file *file, uint64_t offset,
		      struct mst_frame frames[SYMBOL_MAX_FRAMES]);
/* The column in the line of one of those frames; 0 if it is not known. */
uint32_t symbol_column(struct symbol_file *file, uint64_t offset, size_t frame);

/*
 * The code of every function called @name, with its compiler-made clones and
 * its inlined copies. Returns the number of ranges; the caller frees them.
 */
size_t symbol_find_function(struct symbol_file *file, const char *name,
			    struct symbol_range **ranges);

/* What a process adds to link-time addresses, given a mapping of its code. */
bool symbol_bias(struct symbol_file *file, const struct mst_mapping *code,
		 uint64_t *bias);
/* The link-time extent of all segments, from the start of the first page. */
bool symbol_image(struct symbol_file *file, uint64_t *start, uint64_t *end);

/*
 * The variable at a link-time @address, with its fields where DWARF has them.
 * If there is none, the start and bytes of @variable give the gap.
 */
bool symbol_find_variable(struct symbol_file *file, uint64_t address,
			  struct mst_allocation *variable);

/*
 * The member of a structure that the instruction at @offset loads or stores, as
 * "type.member". NULL unless that follows from DWARF and the function's code.
 */
const char *symbol_name_field(struct symbol_file *file, uint64_t offset,
			      enum mst_kind kind);

/* DWARF's number of the register that leads to the frame at @offset, or -1. */
int symbol_frame_register(struct symbol_file *file, uint64_t offset);

/* The link-time address and size of a section; false if there is none. */
bool symbol_find_section(struct symbol_file *file, const char *name,
			 uint64_t *address, uint64_t *size);

#endif
