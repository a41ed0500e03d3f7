// SPDX-License-Identifier: GPL-2.0
#include "record/burst/link.h"
#include "record/burst/transfer.h"

#define PROLOGUE_ALIGNMENT 16

void link_begin(struct linker *linker, struct emitter *e, struct run *run)
{
	linker->e = e;
	linker->run = run;
	linker->nr_jumps = 0;
	linker->nr_table_entries = 0;
}

static struct entry *entry_at(const struct linker *linker, uint64_t pc)
{
	return cache_entry(linker->e->cache, linker->run->tier, pc);
}

void link_jump(struct linker *linker, unsigned int condition, uint64_t target,
	       bool wants_check)
{
	const struct entry *entry = entry_at(linker, target);
	const struct step *ahead;

	if (entry_serves(entry, wants_check)) {
		emit_near_jump(linker->e, condition, entry->body);
		return;
	}
	ahead = run_find(linker->run, target);
	linker->jumps[linker->nr_jumps++] = (struct jump){
		.target = target,
		.site = ahead && ahead->starts_block ?
				emit_jump(linker->e, condition, 0) :
				emit_live_jump(linker->e, condition),
		.wants_check = wants_check,
	};
}

void link_call(struct linker *linker, uint64_t target)
{
	const struct entry *entry = entry_at(linker, target);

	if (entry->prologue && !entry->callers)
		emit_jump(linker->e, CC_CALL, entry->prologue);
	else
		linker->jumps[linker->nr_jumps++] = (struct jump){
			.target = target,
			.site = emit_live_jump(linker->e, CC_CALL),
			.is_call = true,
		};
}

void link_table_entry(struct linker *linker, uint64_t pc)
{
	struct entry *entry = entry_at(linker, pc);
	struct emitter *e = linker->e;

	e->state = state_between_blocks(pc);
	if (entry->in_table)
		return;
	entry->in_table = true;
	linker->table_entries[linker->nr_table_entries++] =
		(struct table_entry){ pc, emit_offset(e) };
	transfer_accept(e, pc, *cache_bucket(e->cache, linker->run->tier, pc));
}

static void emit_prologue(struct emitter *e, struct entry *entry, uint64_t pc)
{
	entry->prologue = emit_offset(e);
	transfer_prologue(e, pc);
}

void link_prologue(struct linker *linker, uint64_t pc)
{
	struct entry *entry = entry_at(linker, pc);

	if (!entry->callers)
		return;
	emit_align(linker->e, PROLOGUE_ALIGNMENT);
	emit_prologue(linker->e, entry, pc);
}

/* Gives a body that other means have reached first a prologue of its own. */
static void need_prologue(struct emitter *e, struct entry *entry, uint64_t pc)
{
	if (entry->prologue >= e->area->start)
		return;
	emit_prologue(e, entry, pc);
	emit_jump(e, CC_ALWAYS, entry->body);
}

static void place_call(struct linker *linker, const struct jump *call)
{
	struct entry *entry = entry_at(linker, call->target);
	struct cache *cache = linker->e->cache;

	if (entry->body) {
		need_prologue(linker->e, entry, call->target);
	} else {
		if (!entry->prologue) {
			struct emitter aside = emit_aside(linker->e);

			emit_prologue(&aside, entry, call->target);
			emit_exit(&aside, runtime_miss);
		}
		cache_add_link(cache, &entry->callers, call->site);
	}
	cache_patch(cache, call->site, entry->prologue);
}

static void place_jump(struct linker *linker, const struct jump *jump)
{
	struct entry *entry = entry_at(linker, jump->target);
	struct cache *cache = linker->e->cache;

	if (entry_serves(entry, jump->wants_check)) {
		cache_patch(cache, jump->site, entry->body);
		return;
	}
	if (!entry->stub) {
		struct emitter aside = emit_aside(linker->e);

		aside.state = state_between_blocks(jump->target);
		entry->stub = emit_offset(&aside);
		emit_exit(&aside, runtime_miss);
	}
	entry->wants_check |= jump->wants_check;
	cache_patch(cache, jump->site, entry->stub);
	cache_add_link(cache, &entry->links, jump->site);
}

static void resolve_links(struct linker *linker, uint64_t pc)
{
	struct entry *entry = entry_at(linker, pc);
	struct cache *cache = linker->e->cache;

	if (entry->callers) {
		need_prologue(linker->e, entry, pc);
		cache_resolve_links(cache, &entry->callers, entry->prologue);
	}
	cache_resolve_links(cache, &entry->links, entry->body);
}

void link_publish(struct linker *linker)
{
	const struct run *run = linker->run;

	for (size_t i = 0; i < linker->nr_jumps; i++)
		if (linker->jumps[i].is_call)
			place_call(linker, &linker->jumps[i]);
		else
			place_jump(linker, &linker->jumps[i]);
	for (size_t i = 0; i < run->count; i++)
		if (run->steps[i].is_awaited)
			resolve_links(linker, run->steps[i].insn.pc);
	for (size_t i = 0; i < linker->nr_table_entries; i++)
		__atomic_store_n(cache_bucket(linker->e->cache, run->tier,
					      linker->table_entries[i].pc),
				 linker->table_entries[i].offset,
				 __ATOMIC_RELEASE);
}
