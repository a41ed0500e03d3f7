// SPDX-License-Identifier: GPL-2.0
/* step as a source: windows of single steps, weighted by time. */
#include <stdlib.h>

#include "decode/step.h"
#include "decode/step_path.h"
#include "record/module/driver.h"
#include "util/alloc.h"

#define DEFAULT_STEPS 128
#define MAX_STEPS STEP_PATH_MAX
/* In most code. A window that reaches its length in fewer is cut there. */
#define STEPS_PER_ACCESS 4
#define MIN_RING_SIZE (512 << 10)

struct stepping {
	const struct module_feed *feed;
	struct step_decoder *decoder;
	uint32_t length; /* of a whole window */
	struct mst_window window;
	struct step_path path;
	bool is_full; /* since an earlier step */
	uint32_t sites[MST_WINDOW_MAX];
	uint64_t addresses[MST_WINDOW_MAX];
};

static void configure(const struct source_request *request,
		      struct module_settings *settings)
{
	uint32_t steps = request->window * STEPS_PER_ACCESS;
	size_t step_size = sizeof(struct memsamp_step) +
			   sizeof(struct memsamp_step_vectors);

	settings->window = !steps	     ? DEFAULT_STEPS :
			   steps > MAX_STEPS ? MAX_STEPS :
					       steps;
	settings->ring_size = MIN_RING_SIZE;
	while (settings->ring_size < 4 * step_size * settings->window)
		settings->ring_size *= 2;
}

static uint32_t define_block(void *sink, const struct mst_code_block *block)
{
	return sink_add_code_block(sink, block);
}

static void *open_decoder(const struct module_feed *feed)
{
	struct stepping *stepping = xcalloc(1, sizeof(*stepping));
	uint32_t window = feed->request->window;

	stepping->feed = feed;
	stepping->decoder = step_decoder_create();
	stepping->length = window ? window : MST_WINDOW_MAX;
	stepping->path.define = define_block;
	stepping->path.context = feed->sink;
	stepping->path.sites = stepping->sites;
	return stepping;
}

static void close_decoder(void *decoder)
{
	struct stepping *stepping = decoder;

	step_decoder_destroy(stepping->decoder);
	free(stepping);
}

static void take_access(void *context, uint64_t ip,
			const struct x86_access *access, uint64_t address)
{
	struct stepping *stepping = context;
	const struct module_feed *feed = stepping->feed;
	struct mst_window *window = &stepping->window;
	struct sink_site site = {
		.ip = ip,
		.size = access->size,
		.kind = access->store ? MST_STORE : MST_LOAD,
		.static_class = x86_is_constant(access) ? MST_CLASS_CONSTANT :
							  MST_CLASS_UNKNOWN,
	};
	struct place place;

	if (window->count == stepping->length ||
	    !(access->store ? feed->request->stores : feed->request->loads))
		return;
	place = sideband_locate(feed->sideband, window->pid, ip);
	if (!place.is_wanted)
		return;
	site.module = place.module;
	site.offset = place.offset;
	window->space = place.space;
	stepping->sites[window->count] = sink_add_site(feed->sink, &site);
	stepping->addresses[window->count++] = address;
}

static void take_instruction(void *context, const struct x86_insn *insn)
{
	struct stepping *stepping = context;
	const struct mst_window *window = &stepping->window;
	struct place place = sideband_locate(stepping->feed->sideband,
					     window->pid, insn->pc);

	if (place.is_wanted && !stepping->is_full)
		step_path_add(&stepping->path, insn, place.module, place.offset,
			      window->count);
	stepping->is_full = window->count == stepping->length;
}

static void tell_unseen(const struct stepping *stepping, uint64_t ns)
{
	const struct mst_window *window = &stepping->window;
	const struct mst_event event = {
		.type = MST_EVENT_UNSEEN,
		.pid = window->pid,
		.tid = window->tid,
		.time_ns = window->end_ns,
		.unseen = { window->end, 1, ns },
	};

	sink_add_event(stepping->feed->sink, &event);
	if (window->end == MST_CAUSE_DEBUGGER)
		sink_warn(
			stepping->feed->sink,
			"a thread is not sampled while a debugger is attached to it");
	else if (window->end == MST_CAUSE_32BIT)
		sink_warn(
			stepping->feed->sink,
			"32-bit code is not sampled; rebuild it for x86-64 to record it");
}

static bool could_not_look(const struct memsamp_record *head)
{
	return !head->count && (head->end == MEMSAMP_END_DEBUGGER ||
				head->end == MEMSAMP_END_32BIT ||
				head->end == MEMSAMP_END_INSTRUCTION);
}

/* Time in code that makes no access is part of the whole, if it is wanted. */
static bool place_empty_window(struct stepping *stepping,
			       const struct module_record *record)
{
	const struct memsamp_step *first = record->data;
	struct place place;

	if (!record->head->count)
		return false;
	place = sideband_locate(stepping->feed->sideband, record->head->pid,
				first->ip);
	stepping->window.space = place.space;
	return place.is_wanted;
}

static void decode(void *decoder, const struct module_record *record)
{
	struct stepping *stepping = decoder;
	struct mst_window *window = &stepping->window;
	bool is_whole;

	*window = module_window_of(record);
	window->site = stepping->sites;
	window->addr = stepping->addresses;
	stepping->is_full = false;
	step_path_begin(&stepping->path);
	is_whole = step_decode(stepping->decoder, record->data, record->size,
			       record->head->count, take_access,
			       take_instruction, stepping);
	step_path_end(&stepping->path, window);
	if (window->count == stepping->length) {
		window->end = MST_CAUSE_NONE;
	} else if (!is_whole || could_not_look(record->head)) {
		window->end = is_whole ? window->end : MST_CAUSE_INSTRUCTION;
		tell_unseen(stepping, window->count ? 0 : window->period_ns);
	}
	if (window->count || (is_whole && place_empty_window(stepping, record)))
		sink_add_window(stepping->feed->sink, window);
}

static const struct module_driver driver = {
	.id = MEMSAMP_SOURCE_STEP,
	.sees_registers = true,
	.has_budget = true,
	.configure = configure,
	.open = open_decoder,
	.decode = decode,
	.close = close_decoder,
};

static bool probe(struct source_reason *why)
{
	return module_probe(&driver, why);
}

static bool honours(const struct source_request *request,
		    struct source_reason *why)
{
	if (request->budget * MEMSAMP_BUDGET_WHOLE > MEMSAMP_BUDGET_MAX)
		return source_refuse(why, "step's --budget is at most 50%%");
	return module_honours(&driver, request, why);
}

static struct source_run *start(const struct source_request *request,
				struct sink *sink, int done_fd,
				struct source_reason *why)
{
	if (request->ratio)
		sink_warn(
			sink,
			"step keeps to its --budget, and takes --ratio only as a rough ceiling");
	return module_start(&driver, request, sink, done_fd, why);
}

const struct source step_source = {
	.name = "step",
	.capabilities = MST_CAN_STORES | MST_CAN_ORDER,
	.options = OPTION_ALL | OPTION_CGROUP | OPTION_BUDGET | OPTION_LOADS |
		   OPTION_STORES | OPTION_FUNCTION | OPTION_WINDOW |
		   OPTION_RATIO,
	.probe = probe,
	.honours = honours,
	.start = start,
	.stop = module_stop,
};
