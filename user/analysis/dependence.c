// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "analysis/dependence.h"
#include "analysis/code/transfer.h"
#include "util/alloc.h"
#include "util/map.h"

#define NEAR_VARIABLES 4096

struct variable {
	uint64_t address;
	feeder load;
	uint64_t far; /* what the map has for it */
};

/* What feeds each register and variable of a thread. */
struct thread_state {
	feeder cells[NR_CELLS];
	feeder oldest; /* those below it are from before a gap */
	uint32_t last_site; /* plus 1 */
	struct variable near[NEAR_VARIABLES];
	struct map far; /* those that were pushed out, plus 1 */
};

struct dependence {
	struct code code;
	struct transfer *transfers; /* by block */
	size_t nr_transfers;
	size_t transfer_capacity;
	uint64_t *last_address; /* by site */
	size_t nr_sites;
	struct thread_state **threads;
	size_t nr_threads;

	struct fed fed;
	uint64_t nr_accesses;
	feeder *columns;
	size_t column_capacity;
	bool is_lane[MST_WINDOW_MAX];
};

struct dependence *dependence_new(const struct mst_reader *trace)
{
	struct dependence *dependence = xcalloc(1, sizeof(*dependence));

	dependence->code.trace = trace;
	return dependence;
}

static void bring_near(struct thread_state *thread, struct variable *variable,
		       uint64_t address)
{
	if (variable->load != variable->far)
		map_put(&thread->far, variable->address, variable->load + 1);
	variable->address = address;
	variable->far = map_get(&thread->far, address);
	variable->far -= variable->far > 0;
	variable->load = variable->far;
}

static inline feeder *variable_at(struct thread_state *thread, uint64_t address)
{
	struct variable *variable = &thread->near[address / 4 % NEAR_VARIABLES];

	if (variable->address != address)
		bring_near(thread, variable, address);
	return &variable->load;
}

static inline feeder read_variable(struct thread_state *thread,
				   uint64_t address)
{
	feeder load = *variable_at(thread, address);

	return load >= thread->oldest ? load : 0;
}

static inline feeder latest(feeder a, feeder b)
{
	return a > b ? a : b;
}

/* All that moves need, kept apart so that the compiler can hold it close. */
struct machine {
	struct thread_state *thread;
	uint64_t *last_address;
	const uint32_t *site;
	const uint64_t *addr;
	uint64_t first;
	feeder *address;
	feeder *value;
};

static inline bool stays(const struct machine *machine, size_t access)
{
	uint64_t *last = &machine->last_address[machine->site[access]];
	uint64_t before = *last;

	*last = machine->addr[access];
	return *last == before;
}

static inline void run_move(const struct machine *machine,
			    const struct move *move, size_t access)
{
	struct thread_state *thread = machine->thread;
	feeder *cells = thread->cells;
	feeder ab = latest(cells[move->a], cells[move->b]), c = cells[move->c];

	if (move->kind == MOVE_MERGE) {
		cells[move->to] = latest(ab, c);
		return;
	}
	machine->address[access] = ab;
	if (role_is_load(move->kind)) {
		machine->value[access] = 0;
		if (move->kind == ROLE_LOAD && !stays(machine, access))
			c = (machine->first + access) << FEEDER_SITE_BITS |
			    machine->site[access];
		else
			c = latest(c, read_variable(thread,
						    machine->addr[access]));
		cells[move->to] = c;
	} else {
		machine->value[access] = c;
		if (move->kind == ROLE_SLOT_STORE || stays(machine, access))
			*variable_at(thread, machine->addr[access]) = c;
	}
}

static void run_path(const struct machine machine,
		     const struct transfer *transfers,
		     const struct mst_window *window)
{
	const uint32_t *block = window->path,
		       *last = block + window->path_length;

	for (size_t access = 0; block < last; block++) {
		const struct transfer *transfer = &transfers[*block];
		const struct move *moves = transfer->moves;

		for (size_t i = 0, count = transfer->nr_moves; i < count; i++)
			run_move(&machine, &moves[i], access + moves[i].access);
		access += transfer->nr_accesses;
	}
}

static void admit_new_code(struct dependence *dependence)
{
	const struct code *code = &dependence->code;

	dependence->last_address =
		xextend(dependence->last_address, &dependence->nr_sites,
			code->nr_sites, sizeof(uint64_t));
	dependence->transfers =
		xgrow(dependence->transfers, &dependence->transfer_capacity,
		      code->nr_blocks, sizeof(struct transfer));
	for (; dependence->nr_transfers < code->nr_blocks;
	     dependence->nr_transfers++)
		dependence->transfers[dependence->nr_transfers] =
			transfer_of(code, dependence->nr_transfers);
}

static struct thread_state *resume(struct dependence *dependence, uint32_t id,
				   bool continues)
{
	struct thread_state *thread;

	dependence->threads =
		xextend(dependence->threads, &dependence->nr_threads, id + 1,
			sizeof(void *));
	if (!dependence->threads[id])
		dependence->threads[id] = xcalloc(1, sizeof(*thread));
	thread = dependence->threads[id];
	if (!continues) {
		memset(thread->cells, 0, sizeof(thread->cells));
		thread->last_site = 0;
		thread->oldest = dependence->fed.first << FEEDER_SITE_BITS;
	}
	return thread;
}

static void drop_thread(struct dependence *dependence, size_t id)
{
	if (id >= dependence->nr_threads || !dependence->threads[id])
		return;
	map_clear(&dependence->threads[id]->far);
	free(dependence->threads[id]);
	dependence->threads[id] = NULL;
}

/* The edge of a window may divide a vector, but a string's round is whole. */
static const bool *find_lanes(struct dependence *dependence,
			      struct thread_state *thread,
			      const struct mst_window *window)
{
	const struct mst_code_block *first =
		mst_get_code_block(dependence->code.trace, window->path[0]);
	bool is_string =
		first->nr_successors && first->successors[0] == first->offset;

	code_find_lanes(&dependence->code, window, dependence->is_lane);
	dependence->is_lane[0] = thread->last_site == window->site[0] + 1 &&
				 first->nr_instructions == 1 &&
				 first->nr_sites && !is_string;
	thread->last_site = window->site[window->count - 1] + 1;
	return dependence->is_lane;
}

const struct fed *dependence_add(struct dependence *dependence,
				 const struct mst_window *window,
				 uint32_t thread)
{
	struct fed *fed = &dependence->fed;
	size_t count = window->count;
	struct thread_state *state;
	feeder *columns;

	if (!code_explains(&dependence->code, window)) {
		drop_thread(dependence, thread);
		return NULL;
	}
	admit_new_code(dependence);
	columns = dependence->columns =
		xgrow(dependence->columns, &dependence->column_capacity,
		      2 * count + 1, sizeof(feeder));
	*fed = (struct fed){ columns, columns + count, NULL,
			     dependence->nr_accesses + 1 };
	state = resume(dependence, thread, window->continues);
	if (dependence->code.has_lanes && count)
		fed->is_lane = find_lanes(dependence, state, window);
	dependence->nr_accesses += window->count;
	run_path((struct machine){ state, dependence->last_address,
				   window->site, window->addr, fed->first,
				   columns, columns + count },
		 dependence->transfers, window);
	if (window->end == MST_CAUSE_EXIT)
		drop_thread(dependence, thread);
	return fed;
}

void dependence_free(struct dependence *dependence)
{
	for (size_t i = 0; i < dependence->nr_threads; i++)
		drop_thread(dependence, i);
	for (size_t i = 0; i < dependence->nr_transfers; i++)
		free(dependence->transfers[i].moves);
	code_free(&dependence->code);
	free(dependence->transfers);
	free(dependence->last_address);
	free(dependence->threads);
	free(dependence->columns);
	free(dependence);
}
