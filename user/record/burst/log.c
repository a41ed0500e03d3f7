// SPDX-License-Identifier: GPL-2.0
#include "record/burst/log.h"
#include "record/burst/probe.h"

#define ELEMENTS_MAX (UINT64_C(1) << 44)

static uint32_t add_site(const struct log_reader *reader,
			 const struct log_op *op)
{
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

	return sink_add_site(reader->sampler->sampling->sink, &site);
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
			op->site = add_site(reader, op);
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

/* Returns where the next block starts. The log may end in the middle of one. */
static size_t read_block(struct log_reader *reader, struct log_op *op,
			 size_t at, size_t end)
{
	for (;; op++) {
		struct log_op *first = op;

		if (!op->slots)
			op++;
		if (at + op->slots > end)
			return end;
		if (op->access.form < FORM_BIT)
			offer(reader, op,
			      x86_address(&op->access, values_at(reader, at)));
		else if (op->access.form == FORM_BIT)
			read_bit(reader, first, op - first + 1, at);
		else if (op->access.form == FORM_REPEATED)
			read_string(reader, first, op - first + 1, at);
		else
			read_lanes(reader, op, at);
		at += op->slots;
		if (op->ends_block)
			return at;
	}
}

bool log_read(struct log_reader *reader, int64_t from, int64_t to)
{
	size_t at = LOG_SLOTS + from, end = LOG_SLOTS + to;

	if (from < -LOG_SLOTS || to < from || to > 0)
		return false;
	while (at < end) {
		uint32_t block = __atomic_load_n(&reader->slot->log_block[at],
						 __ATOMIC_RELAXED);

		if (block >= reader->cache->nr_ops)
			return false;
		at = read_block(reader, &reader->cache->ops[block], at, end);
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
