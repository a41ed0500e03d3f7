// SPDX-License-Identifier: GPL-2.0
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdlib.h>

#include "instrument/frames.h"
#include "util/alloc.h"
#include "util/map.h"

#define FORMAT_MASK 0x0f
#define BASE_MASK 0x70
#define PRIMARY_MASK 0xc0
/* More than any function has, and the end of a chain that runs in a circle. */
#define ACTION_CHAIN_MAX 4096

struct reader {
	const struct image *image;
	const Elf64_Shdr *section;
	struct frames *frames;
	size_t kinds_capacity;
	size_t capacity;
	struct map kinds; /* a CIE's offset to 1 + its index */
};

static uint64_t read_unsigned(struct cursor *cursor, size_t size)
{
	uint64_t value = 0;

	cursor_read(cursor, &value, size);
	return value;
}

static int64_t read_signed_varint(struct cursor *cursor)
{
	const uint8_t *start = cursor->at;
	uint64_t value = cursor_varint(cursor);
	size_t bits = 7 * (cursor->at - start);

	if (bits && bits < 64 && value >> (bits - 1))
		value |= UINT64_MAX << bits;
	return value;
}

static uint64_t read_number(struct cursor *cursor, uint8_t encoding)
{
	switch (encoding & FORMAT_MASK) {
	case DW_EH_PE_uleb128:
		return cursor_varint(cursor);
	case DW_EH_PE_udata4:
		return read_unsigned(cursor, 4);
	case DW_EH_PE_sdata4:
		return (int32_t)read_unsigned(cursor, 4);
	case DW_EH_PE_absptr:
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return read_unsigned(cursor, 8);
	default:
		cursor->failed = true;
		return 0;
	}
}

static uint64_t read_pointer(const struct reader *reader, struct cursor *cursor,
			     uint8_t encoding)
{
	const Elf64_Shdr *section = reader->section;
	uint64_t place = cursor->at - reader->image->bytes -
			 section->sh_offset + section->sh_addr;
	uint64_t value = read_number(cursor, encoding);

	if ((encoding & BASE_MASK) == DW_EH_PE_pcrel)
		return value ? value + place : 0;
	/* In a movable file, only the loader would know an absolute one. */
	if (encoding & BASE_MASK || image_is_movable(reader->image))
		cursor->failed = true;
	return value;
}

static bool read_augmentation(const struct reader *reader, const Dwarf_CIE *cie,
			      struct frame_kind *kind)
{
	struct cursor data = { cie->augmentation_data,
			       cie->augmentation_data +
				       cie->augmentation_data_size,
			       false };

	if (!kind->has_sized_data)
		return !*cie->augmentation;
	for (const char *letter = cie->augmentation + 1; *letter; letter++) {
		uint8_t encoding = *letter == 'S' ? 0 : read_unsigned(&data, 1);

		if (*letter == 'R') {
			kind->address_encoding = encoding;
		} else if (*letter == 'L') {
			kind->lsda_encoding = encoding;
		} else if (*letter == 'P') {
			kind->personality_is_indirect =
				encoding & DW_EH_PE_indirect;
			kind->personality =
				read_pointer(reader, &data, encoding);
		} else if (*letter == 'S') {
			kind->is_signal = true;
		} else {
			return false;
		}
	}
	return !data.failed;
}

static bool add_kind(struct reader *reader, const Dwarf_CIE *cie,
		     uint64_t offset)
{
	struct frames *frames = reader->frames;
	struct frame_kind kind = {
		.code_alignment = cie->code_alignment_factor,
		.data_alignment = cie->data_alignment_factor,
		.return_register = cie->return_address_register,
		.lsda_encoding = DW_EH_PE_omit,
		.has_sized_data = *cie->augmentation == 'z',
		.rules = { cie->initial_instructions,
			   cie->initial_instructions_end, false },
	};

	if (kind.rules.at > kind.rules.end ||
	    !read_augmentation(reader, cie, &kind))
		return false;
	frames->kinds = xgrow(frames->kinds, &reader->kinds_capacity,
			      frames->nr_kinds + 1, sizeof(kind));
	frames->kinds[frames->nr_kinds++] = kind;
	map_put(&reader->kinds, offset, frames->nr_kinds);
	return true;
}

static bool add_frame(struct reader *reader, const Dwarf_FDE *fde)
{
	struct frames *frames = reader->frames;
	struct frame frame = { .rules = { fde->start, fde->end, false } };
	uint64_t known = map_get(&reader->kinds, fde->CIE_pointer);
	struct cursor *rest = &frame.rules, data = { 0 };
	const struct frame_kind *kind;

	if (!known || rest->at > rest->end)
		return false;
	frame.kind = known - 1;
	kind = &frames->kinds[frame.kind];
	frame.start = read_pointer(reader, rest, kind->address_encoding);
	frame.end = frame.start + read_number(rest, kind->address_encoding);
	if (kind->has_sized_data)
		data = cursor_take(rest, cursor_varint(rest));
	if (kind->lsda_encoding != DW_EH_PE_omit)
		frame.lsda = read_pointer(reader, &data, kind->lsda_encoding);
	if (rest->failed || data.failed)
		return false;
	/* The linker leaves such entries for code that it discarded. */
	if (frame.start >= frame.end ||
	    !image_segment_at(reader->image, frame.start))
		return true;
	frames->all = xgrow(frames->all, &reader->capacity, frames->count + 1,
			    sizeof(frame));
	frames->all[frames->count++] = frame;
	return true;
}

bool frames_read(struct frames *frames, const struct image *image)
{
	struct reader reader = { .image = image,
				 .section = image_section(image, ".eh_frame"),
				 .frames = frames };
	struct cursor content = image_content(image, reader.section);
	Elf_Data data = { .d_buf = (void *)content.at,
			  .d_size = cursor_left(&content) };
	Dwarf_CFI_Entry entry;
	bool ok = true;

	for (Dwarf_Off at = 0, next; ok && at + 4 <= data.d_size; at = next) {
		next = at + 4;
		/* A terminator need not be the last word. */
		if (!load_le32(content.at + at))
			continue;
		ok = !dwarf_next_cfi(image->header.e_ident, &data, true, at,
				     &next, &entry) &&
		     (dwarf_cfi_cie_p(&entry) ?
			      add_kind(&reader, &entry.cie, at) :
			      add_frame(&reader, &entry.fde));
	}
	map_clear(&reader.kinds);
	return ok;
}

void frames_free(struct frames *frames)
{
	free(frames->kinds);
	free(frames->all);
}

/* v is a number of either sign, and b a block; NULL if it is unknown. */
static const char *operands_of(uint8_t opcode)
{
	static const char *const operands[] = {
		[DW_CFA_nop] = "",
		[DW_CFA_offset_extended] = "vv",
		[DW_CFA_restore_extended] = "v",
		[DW_CFA_undefined] = "v",
		[DW_CFA_same_value] = "v",
		[DW_CFA_register] = "vv",
		[DW_CFA_remember_state] = "",
		[DW_CFA_restore_state] = "",
		[DW_CFA_def_cfa] = "vv",
		[DW_CFA_def_cfa_register] = "v",
		[DW_CFA_def_cfa_offset] = "v",
		[DW_CFA_def_cfa_expression] = "b",
		[DW_CFA_expression] = "vb",
		[DW_CFA_offset_extended_sf] = "vv",
		[DW_CFA_def_cfa_sf] = "vv",
		[DW_CFA_def_cfa_offset_sf] = "v",
		[DW_CFA_val_offset] = "vv",
		[DW_CFA_val_offset_sf] = "vv",
		[DW_CFA_val_expression] = "vb",
		[DW_CFA_GNU_args_size] = "v",
	};

	if (opcode & PRIMARY_MASK)
		return (opcode & PRIMARY_MASK) == DW_CFA_offset ? "v" : "";
	return opcode < ARRAY_SIZE(operands) ? operands[opcode] : NULL;
}

static void skip_operands(struct cursor *rules, const char *operands)
{
	rules->failed |= !operands;
	for (; operands && *operands; operands++) {
		uint64_t number = cursor_varint(rules);

		if (*operands == 'b')
			cursor_take(rules, number);
	}
}

bool frame_next_rule(struct cursor *rules, struct frame_rule *rule)
{
	uint8_t opcode;

	if (!cursor_left(rules))
		return false;
	*rule = (struct frame_rule){ .bytes = { rules->at, rules->at, false } };
	opcode = *rules->at++;
	if ((opcode & PRIMARY_MASK) == DW_CFA_advance_loc) {
		rule->advance = opcode & ~PRIMARY_MASK;
	} else if (opcode >= DW_CFA_advance_loc1 &&
		   opcode <= DW_CFA_advance_loc4) {
		rule->advance = read_unsigned(
			rules, 1 << (opcode - DW_CFA_advance_loc1));
	} else {
		skip_operands(rules, operands_of(opcode));
		rule->bytes.end = rules->at;
	}
	return !rules->failed;
}

bool lsda_next_site(struct lsda *lsda, struct lsda_site *site)
{
	if (!cursor_left(&lsda->sites))
		return false;
	site->start = read_number(&lsda->sites, lsda->site_encoding);
	site->end =
		site->start + read_number(&lsda->sites, lsda->site_encoding);
	site->landing_pad = read_number(&lsda->sites, lsda->site_encoding);
	site->action = cursor_varint(&lsda->sites);
	return !lsda->sites.failed;
}

/* Makes lsda->actions reach over the chain of records that starts at @at. */
static bool cover_chain(struct lsda *lsda, struct cursor rest, uint64_t at)
{
	for (int i = 0; i < ACTION_CHAIN_MAX; i++) {
		struct cursor record = rest;
		int64_t step;

		cursor_take(&record, at);
		cursor_varint(&record);
		at = record.at - rest.at;
		step = read_signed_varint(&record);
		if (lsda->actions.end < record.at)
			lsda->actions.end = record.at;
		if (record.failed || !step)
			return !record.failed;
		at += step;
	}
	return false;
}

bool lsda_read(struct lsda *lsda, const struct image *image, uint64_t address)
{
	struct cursor rest = image_at(image, address);
	const uint8_t *start = rest.at;
	struct lsda_site site;
	struct lsda walk;

	*lsda = (struct lsda){ 0 };
	/* Otherwise the landing pads lie in another function. */
	if (read_unsigned(&rest, 1) != DW_EH_PE_omit)
		return false;
	lsda->type_encoding = read_unsigned(&rest, 1);
	if (lsda->type_encoding != DW_EH_PE_omit) {
		lsda->types = address + cursor_varint(&rest);
		lsda->types += rest.at - start;
	}
	lsda->site_encoding = read_unsigned(&rest, 1);
	lsda->sites = cursor_take(&rest, cursor_varint(&rest));
	lsda->actions = cursor_take(&rest, 0);

	/* Nothing states the length of the action table. */
	for (walk = *lsda; lsda_next_site(&walk, &site);)
		if (site.action && !cover_chain(lsda, rest, site.action - 1))
			return false;
	return !rest.failed && !walk.sites.failed &&
	       !(lsda->site_encoding & ~FORMAT_MASK);
}
