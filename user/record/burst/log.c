// SPDX-License-Identifier: GPL-2.0
#include <sys/param.h>

#include "record/burst/log.h"
#include "record/burst/probe.h"

#define ELEMENTS_MAX (UINT64_C(1) << 44)

static bool is_left_out(const struct log_reader *reader)
{
	return reader->only_guarded && !reader->block->guarded;
}

/* Adds to the path what has run of the block, up to so many instructions. */
static void list_up_to(struct log_reader *reader, unsigned int instructions)
{
	struct sampler *sampler = reader->sampler;
	struct cut to = { instructions, reader->done };

	if (sampler->gap || is_left_out(reader) ||
	    instructions <= reader->listed.instructions)
		return;
	sampler_reserve_path(sampler, 1);
	sampler->path[sampler->window.path_length++] =
		block_excerpt(reader->cache, sampler->sampling->sink,
			      reader->block, reader->listed, to);
}

/* The next path begins after @op, with its instruction if that has more. */
static void begin_path_after(struct log_reader *reader, const struct log_op *op)
{
	bool has_more = reader->done < reader->lanes ||
			(reader->done < reader->block->nr_ops &&
			 op[1].instruction == op->instruction);

	reader->listed =
		(struct cut){ op->instruction + !has_more, reader->done };
}

static inline void offer_to_window(struct log_reader *reader, struct log_op *op,
				   uint64_t address)
{
	struct sampler *sampler = reader->sampler;

	reader->done++;
	if (sampler->gap) {
		sampler->passed++;
		if (!--sampler->gap)
			begin_path_after(reader, op);
	} else if (is_left_out(reader)) {
		reader->left_out++;
		sampler->passed++;
		if (!--sampler->left)
			sampler_window_full(sampler);
	} else {
		if (op->site == SITE_UNKNOWN)
			block_site(reader->cache, sampler->sampling->sink,
				   reader->block, op);
		if (sampler->left == 1) {
			list_up_to(reader, op->instruction + 1);
			begin_path_after(reader, op);
		}
		sampler_record(sampler, op->site, address);
	}
}

static void offer_to_stream(struct log_reader *reader, struct log_op *op,
			    uint64_t address)
{
	struct hashed *hashed = reader->sampler->hashed;

	if (hashed_wants(hashed, address))
		hashed_add(hashed,
			   block_site(reader->cache, hashed->sink,
				      reader->block, op),
			   address);
}

static inline void offer(struct log_reader *reader, struct log_op *op,
			 uint64_t address)
{
	if (reader->sampler->hashed)
		offer_to_stream(reader, op, address);
	if (!reader->is_sieved)
		offer_to_window(reader, op, address);
}

static struct x86_values values_at(const struct log_reader *reader, size_t at)
{
	return (struct x86_values){
		.base = reader->slot->log_base[at],
		.index = reader->slot->log_index[at],
		.fs_base = reader->fs_base,
	};
}

static void read_bit(struct log_reader *reader, struct log_op *ops,
		     unsigned int nr_ops, size_t at)
{
	struct x86_values values = values_at(reader, at);

	values.bit = reader->slot->log_base[at + 1];
	for (struct log_op *op = ops; op < ops + nr_ops; op++)
		offer(reader, op, x86_address(&op->access, values));
}

static int64_t difference(const struct log_op *op, uint64_t a, uint64_t b)
{
	return op->access.mem.addr32 ? (int32_t)(a - b) : (int64_t)(a - b);
}

static void read_lanes(struct log_reader *reader, struct log_op *op, size_t at)
{
	uint64_t addresses[X86_LANES_MAX];
	unsigned int count =
		x86_lane_addresses(&op->access, values_at(reader, at),
				   reader->slot->log_base[at + 1],
				   &reader->slot->log_index[at], addresses);

	reader->lanes = count;
	for (unsigned int i = 0; i < count; i++)
		offer(reader, op, addresses[i]);
}

static uint64_t element_address(const struct log_reader *reader,
				const struct log_op *op, size_t at,
				uint64_t element)
{
	const uint64_t *column = op->access.mem.base == RSI ?
					 reader->slot->log_base :
					 reader->slot->log_index;
	struct x86_values values = { .base = column[at + 1],
				     .fs_base = reader->fs_base };
	uint64_t distance = element * op->access.size;

	values.base += difference(op, column[at + 2], values.base) < 0 ?
			       -distance :
			       distance;
	return x86_address(&op->access, values);
}

/* How many elements from this one on lie in its block, if that is not wanted. */
static uint64_t unwanted_elements(const struct log_reader *reader,
				  const struct log_op *op, size_t at,
				  uint64_t element)
{
	const uint64_t last = (1 << HASHED_BLOCK_SHIFT) - 1;
	uint64_t address = element_address(reader, op, at, element);
	bool rises = element_address(reader, op, at, element + 1) > address;

	if (hashed_wants(reader->sampler->hashed, address))
		return 0;
	return ((rises ? ~address : address) & last) / op->access.size + 1;
}

static void sieve_string(struct log_reader *reader, struct log_op *ops,
			 unsigned int nr_ops, size_t at, uint64_t elements)
{
	for (uint64_t element = 0; element < elements;) {
		uint64_t skipped = unwanted_elements(reader, ops, at, element);

		if (skipped && nr_ops > 1)
			skipped =
				MIN(skipped, unwanted_elements(reader, ops + 1,
							       at, element));
		for (struct log_op *op = ops; !skipped && op < ops + nr_ops;
		     op++)
			offer_to_stream(
				reader, op,
				element_address(reader, op, at, element));
		element += skipped ? skipped : 1;
	}
}

/* In a path, each element is a run of the string's block. */
static void read_string(struct log_reader *reader, struct log_op *ops,
			unsigned int nr_ops, size_t at)
{
	uint64_t elements = difference(ops, reader->slot->log_base[at],
				       reader->slot->log_index[at]);
	uint64_t count = elements % ELEMENTS_MAX * nr_ops;
	struct sampler *sampler = reader->sampler;

	if (sampler->hashed)
		sieve_string(reader, ops, nr_ops, at, count / nr_ops);
	for (uint64_t i = 0; i < count && !reader->is_sieved;) {
		uint64_t skipped = MIN(sampler->gap, count - i);
		unsigned int part;

		if (skipped) {
			sampler_skip(sampler, skipped);
			i += skipped;
			reader->done = i % nr_ops;
			reader->listed =
				(struct cut){ i == count, reader->done };
			continue;
		}
		part = i % nr_ops;
		if (!part && reader->done) {
			list_up_to(reader, 1);
			reader->listed = (struct cut){ 0 };
			reader->done = 0;
		}
		offer_to_window(
			reader, &ops[part],
			element_address(reader, &ops[part], at, i++ / nr_ops));
	}
}

/* Takes what @first to @last have logged together, whatever their form. */
static void read_ops(struct log_reader *reader, struct log_op *first,
		     struct log_op *last, size_t at)
{
	if (first->access.form < FORM_BIT)
		offer(reader, first,
		      x86_address(&first->access, values_at(reader, at)));
	else if (first->access.form == FORM_BIT)
		read_bit(reader, first, last - first + 1, at);
	else if (first->access.form == FORM_REPEATED)
		read_string(reader, first, last - first + 1, at);
	else
		read_lanes(reader, first, at);
}

/* NULL if @entry names no block. */
static struct log_block *find_block(const struct cache *cache,
				    const uint32_t *entry)
{
	uint32_t index = __atomic_load_n(entry, __ATOMIC_RELAXED);

	return index < cache->nr_blocks ? &cache->blocks[index] : NULL;
}

static bool has_note_at(const struct log_reader *reader, int64_t position)
{
	return reader->notes.from < reader->notes.to &&
	       reader->slot->note_position[NOTE_SLOTS + reader->notes.from] <=
		       position;
}

/* Whether the thread was stopped in the block that has just been read. */
static bool has_stopped(const struct log_reader *reader, bool has_accesses_left)
{
	return reader->stop.pc && reader->slots.from == reader->slots.to &&
	       !has_note_at(reader, reader->slots.to) &&
	       reader->stop.has_accesses_left == has_accesses_left;
}

/* Reads as much of @block as the log has. */
static void read_block(struct log_reader *reader, struct log_block *block)
{
	struct log_op *op = block_ops(reader->cache, block);
	struct log_op *end = op + block->nr_ops;
	unsigned int instructions = block->nr_instructions, begun = 0;

	reader->block = block;
	reader->listed = (struct cut){ 0 };
	reader->done = 0;
	reader->lanes = 0;
	while (op < end) {
		struct log_op *last = op->slots ? op : op + 1;

		if (last->slots > reader->slots.to - reader->slots.from) {
			reader->slots.from = reader->slots.to;
			break;
		}
		read_ops(reader, op, last, LOG_SLOTS + reader->slots.from);
		reader->slots.from += last->slots;
		begun = op->instruction + 1;
		op = last + 1;
	}
	if (has_stopped(reader, op < end)) {
		instructions = block_instructions_before(reader->cache, block,
							 reader->stop.pc);
		reader->stop.pc = 0;
	}
	if (op < end)
		instructions = MIN(instructions, op->instruction);
	else
		reader->returns += block->returns;
	if (block->nr_ops || sampler_has_path_room(reader->sampler))
		list_up_to(reader, MAX(instructions, begun));
}

/* The usual case, inside an open window, with the sampler kept in registers. */
static void read_simple_blocks(struct log_reader *reader)
{
	struct sampler *sampler = reader->sampler;
	struct mst_window *window = &sampler->window;
	const struct slot *slot = reader->slot;
	const struct cache *cache = reader->cache;
	int64_t at = reader->slots.from, note = reader->notes.from;
	int64_t end = MIN(reader->slots.to, at + sampler->left);
	int64_t last_note = reader->notes.to;
	uint32_t *site = sampler->sites + window->count;
	uint64_t *address = sampler->addresses + window->count;
	uint32_t *restrict path, returns = 0;

	if (sampler->gap || !window->count || window->path_length >= PATH_LIMIT)
		return;
	sampler_reserve_path(sampler, end - at + last_note - note);
	path = sampler->path + window->path_length;
	while (at < end) {
		bool noted = note < last_note &&
			     slot->note_position[NOTE_SLOTS + note] <= at;
		const struct log_block *block = find_block(
			cache, noted ? &slot->log_block[NOTES_END + note] :
				       &slot->log_block[LOG_SLOTS + at]);
		const struct log_op *op;

		if (!block || !block->simple || noted != !block->nr_ops ||
		    at + block->nr_ops >= end)
			break;
		note += noted;
		returns += block->returns;
		*path++ = block->code_block;
		op = block_ops(cache, block);
		for (int left = block->nr_ops; left; left--, op++, at++) {
			*site++ = op->site;
			*address++ = op->access.mem.disp +
				     slot->log_base[LOG_SLOTS + at] *
					     op->base_factor +
				     slot->log_index[LOG_SLOTS + at] *
					     op->index_factor;
		}
	}
	for (uint64_t *each = sampler->addresses + window->count;
	     sampler->hashed && each < address; each++)
		if (hashed_wants(sampler->hashed, *each))
			hashed_add(sampler->hashed,
				   sampler->sites[each - sampler->addresses],
				   *each);
	window->path_length = path - sampler->path;
	window->count += at - reader->slots.from;
	sampler->left -= at - reader->slots.from;
	sampler->passed += at - reader->slots.from;
	reader->returns += returns;
	reader->slots.from = at;
	reader->notes.from = note;
}

bool log_read(struct log_reader *reader)
{
	const struct slot *slot = reader->slot;
	struct log_range *slots = &reader->slots, *notes = &reader->notes;

	if (slots->from < -LOG_SLOTS || slots->to < slots->from ||
	    slots->to > 0 || notes->from < -NOTE_SLOTS)
		return false;
	notes->to = MIN(notes->to, 0);
	for (;;) {
		struct log_block *block;
		bool noted;

		read_simple_blocks(reader);
		noted = has_note_at(reader, slots->from);
		if (noted)
			block = find_block(
				reader->cache,
				&slot->log_block[NOTES_END + notes->from++]);
		else if (slots->from < slots->to ||
			 (slots->to && has_stopped(reader, true)))
			block = find_block(
				reader->cache,
				&slot->log_block[LOG_SLOTS + slots->from]);
		else
			return true;
		if (!block || noted != !block->nr_ops)
			return false;
		read_block(reader, block);
	}
}

/* Returns the number of slots that the note at @at takes. */
static unsigned int read_sieved(struct log_reader *reader, size_t at)
{
	struct log_op *op = block_ops(reader->cache, reader->block);
	struct log_op *end = op + reader->block->nr_ops;
	unsigned int slots = 0;

	if (reader->block->by_address) {
		for (; op < end; op++)
			offer_to_stream(reader, op, reader->slot->log_base[at]);
		return 1;
	}
	while (op < end) {
		struct log_op *last = op->slots ? op : op + 1;

		read_ops(reader, op, last, at + slots);
		slots += last->slots;
		op = last + 1;
	}
	return slots;
}

bool log_read_sieved(struct log_reader *reader)
{
	struct log_range *notes = &reader->notes;

	if (notes->from < -NOTE_SLOTS)
		return false;
	reader->is_sieved = true;
	/* A later note is that of an instruction that has not run, or not yet. */
	while (notes->from < 0 && has_note_at(reader, reader->slots.to - 1)) {
		size_t at = NOTES_END + notes->from;

		reader->block =
			find_block(reader->cache, &reader->slot->log_block[at]);
		if (!reader->block || reader->block->nr_instructions != 1 ||
		    !reader->block->nr_ops)
			return false;
		notes->from += read_sieved(reader, at);
	}
	return true;
}

void log_finish_string(struct slot *slot, size_t at,
		       const struct user_regs_struct *regs)
{
	if (at >= NOTES_END)
		return;
	slot->log_index[at] = regs->rcx;
	slot->log_base[at + 2] = regs->rsi;
	slot->log_index[at + 2] = regs->rdi;
}
