// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "made_program.h"
#include "util/alloc.h"
#include "util/map.h"

struct tracing {
	const struct made_program *program;
	struct scratch scratch;
	struct map block_ids;
	uint32_t path[MADE_STEPS];
	uint32_t sites[2 * MADE_STEPS];
	uint64_t addresses[2 * MADE_STEPS];
};

static void pick_registers(uint64_t set[2], unsigned int most, uint64_t *state)
{
	static const uint8_t numbers[] = { 0, 1, 2, 3, 12, 17, 49, 67, 119 };

	for (unsigned int n = next_random(state) % (most + 1); n; n--) {
		uint8_t number = numbers[next_random(state) % sizeof(numbers)];

		set[number / 64] |= UINT64_C(1) << number % 64;
	}
}

/* So far apart that they crowd any table that goes by their low bits. */
static uint64_t pick_address(uint64_t *state)
{
	return (1 + next_random(state) % 5) << 20;
}

static struct made_instruction pick_instruction(uint32_t at, uint64_t *state)
{
	static const enum mst_ending endings[] = {
		MST_ENDING_BRANCH, MST_ENDING_BRANCH, MST_ENDING_BRANCH,
		MST_ENDING_JUMP,   MST_ENDING_CALL,   MST_ENDING_RETURN,
	};
	struct made_instruction made = { .ending = MST_ENDING_NEXT };
	struct mst_instruction *registers = &made.registers;

	made.loads = next_random(state) % 5 < 2;
	made.stores = next_random(state) % 5 < 1;
	registers->length = 1;
	registers->nr_sites = made.loads + made.stores;
	if (next_random(state) % 3 == 0)
		made.slot = pick_address(state);
	else if (registers->nr_sites)
		pick_registers(registers->address_uses, 3, state);
	pick_registers(registers->uses, at % 8 ? 2 : 5, state);
	pick_registers(registers->defines, 2, state);
	registers->uses[0] |= registers->address_uses[0];
	registers->uses[1] |= registers->address_uses[1];
	if (at + 1 == MADE_INSTRUCTIONS)
		made.ending = MST_ENDING_RETURN;
	else if (next_random(state) % 4 == 0)
		made.ending = endings[next_random(state) % ARRAY_SIZE(endings)];
	made.target = at + 2 + next_random(state) % 8;
	if (made.ending == MST_ENDING_BRANCH && at > 12 && at % 2)
		made.target -= 12;
	made.target %= MADE_INSTRUCTIONS;
	return made;
}

static uint32_t next_after(const struct made_program *program, uint32_t at,
			   uint64_t *state)
{
	const struct made_instruction *made = &program->code[at];

	if (made->ending == MST_ENDING_RETURN)
		return next_random(state) % 6 * (MADE_INSTRUCTIONS / 6);
	if (made->ending == MST_ENDING_NEXT ||
	    (made->ending == MST_ENDING_BRANCH && next_random(state) % 2))
		return at + 1;
	return made->target;
}

struct made_program *make_program(uint64_t seed, uint32_t window)
{
	struct made_program *program = xcalloc(1, sizeof(*program));
	uint32_t at[MADE_THREADS] = { 0 }, thread = 0;

	for (uint32_t i = 0; i < MADE_INSTRUCTIONS; i++)
		program->code[i] = pick_instruction(i, &seed);
	for (size_t i = 0; i < MADE_STEPS; i++) {
		const struct made_instruction *made =
			&program->code[at[thread]];
		struct made_step *step = &program->steps[i];

		step->instruction = at[thread];
		step->address = made->slot ? made->slot : pick_address(&seed);
		step->thread = thread;
		step->ends_window = made->registers.nr_sites &&
				    (next_random(&seed) % window < 2 ||
				     i > MADE_STEPS - 20);
		step->ends_block =
			step->ends_window || made->ending != MST_ENDING_NEXT;
		at[thread] = next_after(program, at[thread], &seed);
		if (step->ends_window) {
			thread = next_random(&seed) % MADE_THREADS;
			program->nr_steps = i + 1;
		}
	}
	return program;
}

static void define_sites(struct tracing *tracing)
{
	for (uint32_t id = 0; id < MADE_SITES; id++) {
		const struct mst_site site = {
			.module = MST_NO_ID,
			.offset = id / 2,
			.ip = MADE_IP + id / 2,
			.size = 8,
			.kind = id % 2 ? MST_STORE : MST_LOAD,
			.static_class = tracing->program->code[id / 2].slot ?
						MST_CLASS_CONSTANT :
						MST_CLASS_UNKNOWN,
		};

		assert_ok(mst_writer_add_site(tracing->scratch.writer, &site));
	}
}

static uint32_t find_block(struct tracing *tracing, uint32_t first,
			   uint32_t last, const uint32_t *sites)
{
	const struct made_instruction *code = tracing->program->code;
	struct mst_instruction instructions[MADE_INSTRUCTIONS];
	const uint64_t successors[] = { code[last].target, last + 1 };
	uint64_t key = first * MADE_INSTRUCTIONS + last;
	struct mst_code_block block = {
		.module = MST_NO_ID,
		.offset = first,
		.ip = MADE_IP + first,
		.nr_successors = code[last].ending == MST_ENDING_RETURN ? 0 : 2,
		.instructions = instructions,
		.sites = sites,
		.successors = successors,
		.ending = code[last].ending,
	};

	if (!map_get(&tracing->block_ids, key)) {
		for (uint32_t i = first; i <= last; i++) {
			instructions[block.nr_instructions++] =
				code[i].registers;
			block.nr_sites += code[i].registers.nr_sites;
		}
		assert_ok(mst_writer_add_code_block(tracing->scratch.writer,
						    &block));
		map_put(&tracing->block_ids, key, tracing->block_ids.count + 1);
	}
	return map_get(&tracing->block_ids, key) - 1;
}

static struct mst_window gather_window(struct tracing *tracing,
				       const struct made_step **next)
{
	struct mst_window window = {
		.tid = 1 + (*next)->thread,
		.unit = MST_UNIT_ACCESSES,
		.origin = MST_ORIGIN_COUNTED,
		.site = tracing->sites,
		.addr = tracing->addresses,
		.path = tracing->path,
	};
	uint32_t first = (*next)->instruction, first_site = 0;

	for (;;) {
		const struct made_step *step = (*next)++;
		const struct made_instruction *made =
			&tracing->program->code[step->instruction];

		for (int stores = !made->loads; stores <= made->stores;
		     stores++) {
			tracing->sites[window.count] =
				2 * step->instruction + stores;
			tracing->addresses[window.count++] = step->address;
		}
		if (step->ends_block)
			tracing->path[window.path_length++] =
				find_block(tracing, first, step->instruction,
					   tracing->sites + first_site);
		if (step->ends_window)
			return window;
		if (step->ends_block) {
			first = (*next)->instruction;
			first_site = window.count;
		}
	}
}

struct scratch made_trace(const struct made_program *program, uint32_t period,
			  uint64_t seed)
{
	const struct mst_info info = { .source = "made" };
	struct tracing *tracing = xcalloc(1, sizeof(*tracing));
	struct mst_event totals = { .type = MST_EVENT_TOTALS,
				    .totals.origin = MST_ORIGIN_COUNTED };
	const struct made_step *next = program->steps;
	struct scratch scratch = scratch_begin(&info);

	tracing->program = program;
	tracing->scratch = scratch;
	define_sites(tracing);
	while (next < program->steps + program->nr_steps) {
		struct mst_window window = gather_window(tracing, &next);

		window.continues = period == 1;
		window.weight = (double)window.count * period;
		totals.totals.accesses += window.count;
		if (next_random(&seed) % period == 0)
			assert_ok(
				mst_writer_add_window(scratch.writer, &window));
	}
	assert_ok(mst_writer_add_event(scratch.writer, &totals));
	map_clear(&tracing->block_ids);
	free(tracing);
	return scratch;
}
