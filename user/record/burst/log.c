// SPDX-License-Identifier: GPL-2.0
#include "record/burst/log.h"
#include "record/burst/probe.h"

#define ELEMENTS_MAX (UINT64_C(1) << 44)

static void add_site(const struct log_reader *reader, struct log_op *op)
{
	const struct x86_mem *mem = &op->access.mem;
	const struct sink_site site = {
		.module = op->module,
		.offset = op->offset,
		.ip = op->ip,
		.size = op->access.size,
		.kind = op->access.store ? MST_STORE : MST_LOAD,
		.static_class = x86_is_constant(&op->access) ?
					MST_CLASS_CONSTANT :
					MST_CLASS_UNKNOWN,
	};

	op->site = sink_add_site(reader->sampler->sampling->sink, &site);
	op->simple = op->access.form == FORM_PLAIN &&
		     mem->segment == SEG_FLAT && !mem->addr32;
	op->base_factor = mem->base != NO_REG;
	op->index_factor = mem->index != NO_REG ? mem->scale : 0;
}

static inline void offer(struct log_reader *reader, struct log_op *op,
			 uint64_t address)
{
	struct sampler *sampler = reader->sampler;

	if (sampler->gap) {
		sampler->gap--;
		sampler->passed++;
	} else if (reader->only_guarded && !op->guarded) {
		reader->left_out++;
		sampler->passed++;
		if (!--sampler->left)
			sampler_window_full(sampler);
	} else {
		if (op->site == SITE_UNKNOWN)
			add_site(reader, op);
		sampler_record(sampler, op->site, address);
	}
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

static void read_string(struct log_reader *reader, struct log_op *ops,
			unsigned int nr_ops, size_t at)
{
	uint64_t elements = difference(ops, reader->slot->log_base[at],
				       reader->slot->log_index[at]);
	uint64_t count = elements % ELEMENTS_MAX * nr_ops;
	struct sampler *sampler = reader->sampler;

	for (uint64_t i = 0; i < count;) {
		struct log_op *op = &ops[i % nr_ops];
		uint64_t gap = sampler->gap;

		if (gap) {
			gap = gap < count - i ? gap : count - i;
			sampler_skip(sampler, gap);
			i += gap;
		} else {
			offer(reader, op,
			      element_address(reader, op, at, i++ / nr_ops));
		}
	}
}

/* A place in the log. */
struct cursor {
	size_t at;
	struct log_op *op; /* NULL at the start of a block */
};

/* NULL if the log names no block. */
static struct log_op *op_at(const struct log_reader *reader,
			    struct cursor cursor)
{
	uint32_t block;

	if (cursor.op)
		return cursor.op;
	block = __atomic_load_n(&reader->slot->log_block[cursor.at],
				__ATOMIC_RELAXED);
	return block < reader->cache->nr_ops ? &reader->cache->ops[block] :
					       NULL;
}

static struct cursor after(size_t at, struct log_op *op)
{
	return (struct cursor){ at + op->slots,
				op->ends_block ? NULL : op + 1 };
}

/* Takes one instruction's share of the log, whatever its form. */
static struct cursor read_any(struct log_reader *reader, struct log_op *first,
			      size_t at, size_t end)
{
	struct log_op *op = first->slots ? first : first + 1;

	if (at + op->slots > end)
		return (struct cursor){ .at = end };
	reader->returns += op->returns;
	if (op->access.form < FORM_BIT)
		offer(reader, op,
		      x86_address(&op->access, values_at(reader, at)));
	else if (op->access.form == FORM_BIT)
		read_bit(reader, first, op - first + 1, at);
	else if (op->access.form == FORM_REPEATED)
		read_string(reader, first, op - first + 1, at);
	else
		read_lanes(reader, op, at);
	return after(at, op);
}

/* The usual case, inside an open window, with the sampler kept in registers. */
static struct cursor read_simple(struct log_reader *reader,
				 struct cursor cursor, size_t end)
{
	struct sampler *sampler = reader->sampler;
	const struct slot *slot = reader->slot;
	uint32_t *restrict site = sampler->sites + sampler->window.count;
	uint64_t *restrict address = sampler->addresses + sampler->window.count;
	size_t from = cursor.at, count;
	uint32_t returns = 0;
	struct log_op *op;

	if (sampler->gap || !sampler->window.count)
		return cursor;
	if (end - from >= sampler->left)
		end = from + sampler->left - 1;
	while (cursor.at < end && (op = op_at(reader, cursor)) && op->simple) {
		returns += op->returns;
		*site++ = op->site;
		*address++ = op->access.mem.disp +
			     slot->log_base[cursor.at] * op->base_factor +
			     slot->log_index[cursor.at] * op->index_factor;
		cursor = (struct cursor){ cursor.at + 1,
					  op->ends_block ? NULL : op + 1 };
	}
	count = cursor.at - from;
	reader->returns += returns;
	sampler->window.count += count;
	sampler->left -= count;
	sampler->passed += count;
	return cursor;
}

bool log_read(struct log_reader *reader, int64_t from, int64_t to)
{
	struct cursor cursor = { .at = LOG_SLOTS + from };
	size_t end = LOG_SLOTS + to;

	if (from < -LOG_SLOTS || to < from || to > 0)
		return false;
	while ((cursor = read_simple(reader, cursor, end)).at < end) {
		struct log_op *op = op_at(reader, cursor);

		if (!op)
			return false;
		cursor = read_any(reader, op, cursor.at, end);
	}
	return true;
}

void log_finish_string(struct slot *slot, int64_t position,
		       const struct user_regs_struct *regs)
{
	size_t at = LOG_SLOTS + position;

	if (at > LOG_SLOTS - REPEATED_SLOTS)
		return;
	slot->log_index[at] = regs->rcx;
	slot->log_base[at + 2] = regs->rsi;
	slot->log_index[at + 2] = regs->rdi;
}
