// SPDX-License-Identifier: GPL-2.0
#include <sys/param.h>

#include "foreign/batch.h"

int batch_open(struct batch *batch, struct foreign *in, bool is_relative)
{
	batch->in = in;
	batch->weight = 1;
	batch->window = (struct mst_window){
		.cpu = MST_CPU_UNKNOWN,
		.unit = MST_UNIT_ACCESSES,
		.origin = MST_ORIGIN_COUNTED,
		.site = batch->site,
		.addr = batch->addr,
	};
	in->info.capabilities = MST_CAN_STORES | MST_CAN_ORDER | MST_CAN_TOTALS;
	return program_open(&batch->program, in, is_relative);
}

uint32_t batch_number_thread(struct batch *batch, uint64_t key)
{
	uint32_t number = map_get(&batch->threads, key);

	if (number)
		return number;
	if (batch->threads.count == BATCH_THREADS_MAX) {
		foreign_fail(
			batch->in,
			"more than %u threads, which no run has; check that it is a trace of this format",
			BATCH_THREADS_MAX);
		return 0;
	}
	map_put(&batch->threads, key, batch->threads.count + 1);
	return batch->threads.count;
}

void batch_set_unweighted(struct batch *batch)
{
	batch->window.unit = MST_UNIT_UNKNOWN;
	batch->window.origin = MST_ORIGIN_UNKNOWN;
	batch->weight = 0;
	batch->in->info.capabilities &= ~MST_CAN_TOTALS;
}

void batch_set_period(struct batch *batch, uint64_t period)
{
	batch->window.unit = MST_UNIT_ACCESSES;
	batch->window.origin = MST_ORIGIN_PMU;
	batch->period = (double)period;
}

uint32_t batch_site(struct batch *batch, struct foreign_site site)
{
	if (site.module == MST_NO_ID)
		program_locate(&batch->program, &site);
	return foreign_add_site(batch->in, &site);
}

void batch_flush(struct batch *batch)
{
	struct mst_window *window = &batch->window;

	if (!window->count)
		return;
	if (batch->period)
		batch->weight = MAX(batch->period / window->count, 1);
	window->weight = window->count * batch->weight;
	window->rate = window->unit == MST_UNIT_ACCESSES ?
			       1 / MAX(batch->weight, 1) :
			       0;
	if (window->end_ns < window->start_ns)
		window->end_ns = window->start_ns;
	foreign_add_window(batch->in, window);
	batch->nr_windows++;
	window->count = 0;
	window->continues = true;
	window->start_ns = window->end_ns;
	window->stack_depth = 0;
}

int batch_finish(struct batch *batch)
{
	const struct mst_event none = { .type = MST_EVENT_TOTALS,
					.totals.origin = MST_ORIGIN_COUNTED };

	batch_flush(batch);
	/* With no window, only a total can tell "none" from "unknown". */
	if (!batch->nr_windows && batch->in->info.capabilities & MST_CAN_TOTALS)
		foreign_add_event(batch->in, &none);
	if (!batch->nr_windows)
		foreign_warn(batch->in, "holds no loads or stores");
	program_check(&batch->program, batch->in);
	return 0;
}

void batch_close(struct batch *batch)
{
	map_clear(&batch->threads);
	program_close(&batch->program);
}
