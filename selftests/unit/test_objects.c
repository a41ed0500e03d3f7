// SPDX-License-Identifier: GPL-2.0
/* Objects, their fields and their flows, against an owner for every byte. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "scratch_trace.h"
#include "util/alloc.h"

#define BASE UINT64_C(0x7f00000ff000)
#define ARENA (3u << 20)
#define START_NS 1000
#define NR_WINDOWS 150
#define WINDOW 200
#define NR_ACCESS_SITES 6
#define NR_FUNCTIONS 3
#define NR_HEAP_SITES 4
#define NR_FIELDS 4
#define GLOBAL_AT 4096
#define GLOBAL_BYTES 24000

/* Objects of the model: the mapping, the variable, then the heap sites. */
enum {
	MAPPING,
	GLOBAL,
	FIRST_HEAP,
	NR_OBJECTS = FIRST_HEAP + NR_HEAP_SITES
};

static const char *const names[NR_OBJECTS] = {
	"[heap]",	 "table",	  "make (a.c:10)",
	"make (a.c:11)", "make (a.c:12)", "make (a.c:13)",
};
static const char *const functions[NR_FUNCTIONS] = { "f", "g", "h" };
static const char *const field_names[NR_FIELDS] = { "pair.key", "pair.in.low",
						    "pair.in.high",
						    "node.next" };
static const struct mst_field layout[] = {
	{ "pair", 0, GLOBAL_BYTES, 24, 4 },
	{ "key", 0, 8, 0, 0 },
	{ "in", 8, 16, 0, 2 },
	{ "low", 0, 8, 0, 0 },
	{ "high", 8, 8, 0, 0 },
};

static const struct mst_info info = {
	.source = "test",
	.capabilities = MST_CAN_STORES | MST_CAN_ORDER,
	.start_ns = START_NS,
};

struct access {
	uint64_t ns;
	uint32_t site;
	uint32_t object;
	int field;
};

struct model {
	struct scratch scratch;
	uint64_t random;
	uint16_t owner[ARENA]; /* 1 + the index of a block */
	struct mst_event blocks[NR_WINDOWS * WINDOW];
	size_t nr_blocks;
	struct access accesses[NR_WINDOWS * WINDOW];
	size_t nr_accesses;
	double allocated[NR_OBJECTS], bytes[NR_OBJECTS];
	double freed[NR_OBJECTS], lived[NR_OBJECTS];
};

static uint32_t size_of(uint32_t site)
{
	return 1u << site % 4;
}

static void add_sites(struct mst_writer *writer)
{
	for (uint32_t i = 0; i < NR_ACCESS_SITES + NR_HEAP_SITES; i++) {
		struct mst_site site = { .module = MST_NO_ID,
					 .ip = 1 + i,
					 .function = "make",
					 .file = "/src/a.c",
					 .line = 10 + i - NR_ACCESS_SITES };

		if (i < NR_ACCESS_SITES) {
			site.size = size_of(i);
			site.kind = i % 2;
			site.function = functions[i % NR_FUNCTIONS];
			site.field = i == 3 ? "node.next" : NULL;
		}
		assert_ok(mst_writer_add_site(writer, &site));
	}
}

static void add_event(struct model *model, const struct mst_event *event)
{
	assert_ok(mst_writer_add_event(model->scratch.writer, event));
}

static uint32_t object_of(const struct mst_allocation *block)
{
	return block->name ? GLOBAL :
			     FIRST_HEAP + block->site - NR_ACCESS_SITES;
}

static void paint(struct model *model, const struct mst_allocation *block,
		  uint16_t owner)
{
	for (uint64_t i = 0; i < block->bytes; i++)
		model->owner[block->start - BASE + i] = owner;
}

static void begin_block(struct model *model, const struct mst_event *event)
{
	add_event(model, event);
	model->blocks[model->nr_blocks++] = *event;
	paint(model, &event->allocation, model->nr_blocks);
	model->allocated[object_of(&event->allocation)]++;
	model->bytes[object_of(&event->allocation)] +=
		(double)event->allocation.bytes;
}

/* Sizes on both sides of each limit at which blocks are filed differently. */
static void allocate(struct model *model, uint64_t ns, uint32_t at)
{
	uint64_t most = next_random(&model->random) % 50 ? 3000 : 1500000;
	uint64_t bytes = 1 + next_random(&model->random) % most;
	uint64_t first = GLOBAL_AT + GLOBAL_BYTES;
	uint64_t room =
		next_random(&model->random) % 2 ? ARENA - first - bytes : 20000;

	begin_block(model,
		    &(struct mst_event){
			    .type = MST_EVENT_ALLOCATION,
			    .time_ns = ns,
			    .allocation = {
				    .start = BASE + first +
					     next_random(&model->random) % room,
				    .bytes = bytes,
				    .site = NR_ACCESS_SITES +
					    next_random(&model->random) %
						    NR_HEAP_SITES,
				    .caller = MST_NO_ID,
				    .first_access = at,
			    } });
}

/* The newest block is whole, as nothing has come to overlap it. */
static void free_newest(struct model *model, uint64_t ns, uint32_t at)
{
	struct mst_event *event = &model->blocks[model->nr_blocks - 1];
	struct mst_allocation *block = &event->allocation;

	if (block->name || block->freed_ns)
		return;
	block->freed_ns = ns;
	block->first_access = at;
	add_event(model, event);
	paint(model, block, 0);
	model->freed[object_of(block)]++;
	model->lived[object_of(block)] += (double)(ns - event->time_ns);
}

/* Mostly at the edges of recent blocks. */
static uint64_t pick_offset(struct model *model)
{
	uint64_t draw = next_random(&model->random) % 8;
	size_t back = next_random(&model->random) % 8 % model->nr_blocks;
	const struct mst_allocation *block =
		&model->blocks[model->nr_blocks - 1 - back].allocation;
	uint64_t offset = block->start - BASE + (draw % 2 ? block->bytes : 0);

	if (draw == 0)
		return GLOBAL_AT +
		       next_random(&model->random) % GLOBAL_BYTES / 8 * 8;
	if (draw == 1 || block->name)
		return next_random(&model->random) % ARENA / 8 * 8;
	offset += next_random(&model->random) % 4 - 2;
	return offset < GLOBAL_AT + GLOBAL_BYTES || offset >= ARENA ? 0 :
								      offset;
}

static void note_access(struct model *model, uint64_t ns, uint32_t site,
			uint64_t offset)
{
	uint16_t owner = model->owner[offset];
	struct access access = { ns, site, MAPPING, site == 3 ? 3 : -1 };

	if (owner)
		access.object = object_of(&model->blocks[owner - 1].allocation);
	if (access.object == GLOBAL)
		access.field = (int)((offset - GLOBAL_AT) % 24 / 8);
	model->accesses[model->nr_accesses++] = access;
}

static void add_window(struct model *model, uint64_t ns)
{
	uint32_t site[WINDOW];
	uint64_t addr[WINDOW];
	struct mst_window window = { .start_ns = ns,
				     .end_ns = ns + WINDOW,
				     .continues = true,
				     .weight = WINDOW,
				     .unit = MST_UNIT_ACCESSES,
				     .origin = MST_ORIGIN_COUNTED,
				     .count = WINDOW,
				     .site = site,
				     .addr = addr };

	for (uint32_t i = 0; i < WINDOW; i++) {
		uint64_t draw = next_random(&model->random) % 60;

		if (draw < 2)
			allocate(model, ns + i, i);
		else if (draw == 2)
			free_newest(model, ns + i, i);
		site[i] = next_random(&model->random) % NR_ACCESS_SITES;
		addr[i] = BASE + pick_offset(model);
		note_access(model, ns, site[i], addr[i] - BASE);
	}
	assert_ok(mst_writer_add_window(model->scratch.writer, &window));
}

static struct model *make_model(uint64_t seed)
{
	struct model *model = xcalloc(1, sizeof(*model));

	model->random = seed + 1;
	model->scratch = scratch_begin(&info);
	add_sites(model->scratch.writer);
	add_event(model,
		  &(struct mst_event){ .type = MST_EVENT_MAPPING,
				       .mapping = { BASE, BASE + ARENA,
						    .path = "[heap]" } });
	begin_block(model, &(struct mst_event){
				   .type = MST_EVENT_ALLOCATION,
				   .allocation = {
					   MST_STORAGE_STATIC, BASE + GLOBAL_AT,
					   GLOBAL_BYTES, .site = MST_NO_ID,
					   .caller = MST_NO_ID, .name = "table",
					   .declared = "a.c:3",
					   .nr_fields = ARRAY_SIZE(layout),
					   .fields = layout } });
	for (uint64_t i = 0; i < NR_WINDOWS; i++)
		add_window(model, START_NS + i * i * WINDOW);
	return model;
}

static struct result analyse(struct scratch scratch, const char *view,
			     struct filter filter)
{
	struct analysis_options options = { filter, 6, .top = SIZE_MAX };

	return scratch_analyse(scratch, &options, view_by_name(view));
}

static size_t index_in(const char *const *list, size_t count, const char *text)
{
	size_t i = 0;

	while (i < count && strcmp(list[i], text) != 0)
		i++;
	ck_assert_msg(i < count, "unexpected %s", text);
	return i;
}

#define INDEX_IN(list, text) index_in(list, ARRAY_SIZE(list), text)
#define assert_near(got, want) ck_assert_double_eq_tol(got, want, 1e-9)

static size_t nr_rows(const struct result *result, const char *key)
{
	return table_nr_rows(result_find(result, key));
}

static void check_object(const struct model *model, const struct result *result,
			 size_t row)
{
	size_t id =
		INDEX_IN(names, result_text(result, "objects", row, "name"));
	double seen = 0, stores = 0, in_fields = 0;

	for (size_t i = 0; i < model->nr_accesses; i++) {
		const struct access *access = &model->accesses[i];

		seen += access->object == id;
		stores += access->object == id && access->site % 2;
		in_fields += access->object == id && access->field >= 0;
	}
#define CELL(key) result_number(result, "objects", row, key)
	assert_near(CELL("seen"), seen);
	assert_near(CELL("share"), seen / (double)model->nr_accesses);
	assert_near(CELL("share_low"), CELL("share_high"));
	assert_near(CELL("stores"), stores / seen);
	assert_near(CELL("in_fields"), in_fields / seen);
	assert_near(CELL("bytes"), id == MAPPING ? ARENA : model->bytes[id]);
	ck_assert_str_eq(result_text(result, "objects", row, "kind"),
			 id == GLOBAL ? "static" : "heap");
	if (id < FIRST_HEAP)
		return;
	assert_near(CELL("allocations_seen"), model->allocated[id]);
	assert_near(CELL("lifetime_ns"),
		    round(model->lived[id] / model->freed[id]));
#undef CELL
}

START_TEST(objects_and_fields_equal_the_model)
{
	struct model *model = make_model(_i);
	struct result result =
		analyse(model->scratch, "objects", (struct filter){ 0 });
	double seen[NR_OBJECTS][NR_FIELDS] = { 0 };

	ck_assert_uint_eq(nr_rows(&result, "objects"), NR_OBJECTS);
	for (size_t row = 0; row < NR_OBJECTS; row++)
		check_object(model, &result, row);
	for (size_t i = 0; i < model->nr_accesses; i++)
		if (model->accesses[i].field >= 0)
			seen[model->accesses[i].object]
			    [model->accesses[i].field]++;
	/* The variable has three, and each other object one. */
	ck_assert_uint_eq(nr_rows(&result, "fields"), NR_OBJECTS + 2);
	for (size_t row = 0; row < NR_OBJECTS + 2; row++)
		assert_near(result_number(&result, "fields", row, "seen"),
			    seen[INDEX_IN(names, result_text(&result, "fields",
							     row, "object"))]
				[INDEX_IN(field_names,
					  result_text(&result, "fields", row,
						      "name"))]);
	result_free(&result);
	free(model);
}
END_TEST

START_TEST(the_filter_takes_a_name_or_a_site)
{
	const char *wanted[] = { "table", "a.c:12", "heap", "a.c:1" };
	struct filter filter = { .objects = wanted,
				 .nr_objects = ARRAY_SIZE(wanted),
				 .from_ns = 1000000 };
	struct model *model = make_model(7);
	struct result result = analyse(model->scratch, "objects", filter);
	double seen[NR_OBJECTS] = { 0 };

	for (size_t i = 0; i < model->nr_accesses; i++)
		seen[model->accesses[i].object] +=
			model->accesses[i].ns - START_NS >= filter.from_ns;
	ck_assert_uint_eq(nr_rows(&result, "objects"), 3);
	for (size_t row = 0; row < 3; row++) {
		size_t id = INDEX_IN(
			names, result_text(&result, "objects", row, "name"));

		ck_assert(id < FIRST_HEAP || id == FIRST_HEAP + 2);
		assert_near(result_number(&result, "objects", row, "seen"),
			    seen[id]);
	}
	result_free(&result);
	free(model);
}
END_TEST

static double bytes_moved(const struct model *model,
			  const struct result *result, size_t row,
			  enum mst_kind kind, uint64_t from_ns, uint64_t length)
{
	size_t object =
		INDEX_IN(names, result_text(result, "flow", row, "object"));
	size_t function = INDEX_IN(
		functions, result_text(result, "flow", row, "function"));
	double bytes = 0;

	for (size_t i = 0; i < model->nr_accesses; i++) {
		const struct access *access = &model->accesses[i];

		if (access->object == object && access->site % 2 == kind &&
		    access->site % NR_FUNCTIONS == function &&
		    access->ns - START_NS - from_ns < length)
			bytes += size_of(access->site);
	}
	return bytes;
}

START_TEST(flows_equal_the_model)
{
	struct model *model = make_model(11);
	struct result result =
		analyse(model->scratch, "flow", (struct filter){ 0 });
	uint64_t length =
		(uint64_t)result_number(&result, "flow_axis", 0, "interval");
	double total = 0, in_intervals = 0;

	ck_assert_uint_eq(nr_rows(&result, "flow"),
			  (size_t)NR_OBJECTS * NR_FUNCTIONS);
	for (size_t row = 0; row < nr_rows(&result, "flow"); row++) {
		double written = bytes_moved(model, &result, row, MST_STORE, 0,
					     UINT64_MAX);
		double read = bytes_moved(model, &result, row, MST_LOAD, 0,
					  UINT64_MAX);

		assert_near(
			result_number(&result, "flow", row, "written.value"),
			written);
		assert_near(result_number(&result, "flow", row, "read.high"),
			    read);
		total += written + read;
	}
	for (size_t row = 0; row < nr_rows(&result, "flow_timeline"); row++) {
#define CELL(key) result_number(&result, "flow_timeline", row, key)
		uint64_t from_ns = (uint64_t)CELL("interval") * length;
		size_t flow = (size_t)CELL("flow");

		assert_near(CELL("written"),
			    bytes_moved(model, &result, flow, MST_STORE,
					from_ns, length));
		assert_near(CELL("read"),
			    bytes_moved(model, &result, flow, MST_LOAD, from_ns,
					length));
		in_intervals += CELL("written") + CELL("read");
#undef CELL
	}
	assert_near(in_intervals, total);
	result_free(&result);
	free(model);
}
END_TEST

static void add_point(struct scratch scratch, uint32_t space, uint64_t ns,
		      uint64_t address)
{
	struct mst_window window = { .space = space,
				     .start_ns = ns,
				     .end_ns = ns,
				     .count = 1,
				     .site = &(uint32_t){ 0 },
				     .addr = &address };

	assert_ok(mst_writer_add_window(scratch.writer, &window));
}

START_TEST(a_block_holds_in_its_space_until_it_is_freed)
{
	struct scratch scratch = scratch_begin(&info);
	struct mst_event event = {
		.type = MST_EVENT_ALLOCATION,
		.time_ns = 2000,
		.allocation = { MST_STORAGE_HEAP, BASE, 64, 3000,
				NR_ACCESS_SITES, .caller = MST_NO_ID },
	};
	struct result result;

	add_sites(scratch.writer);
	assert_ok(mst_writer_add_event(scratch.writer, &event));
	add_point(scratch, 0, 2500, BASE);
	add_point(scratch, 0, 3500, BASE);
	/* Windows of different threads need not come in order of time. */
	add_point(scratch, 0, 2600, BASE);
	add_point(scratch, 1, 2600, BASE);
	add_point(scratch, 0, 2700, BASE);
	result = analyse(scratch, "objects", (struct filter){ 0 });
	ck_assert_str_eq(result_text(&result, "objects", 0, "site"), "a.c:10");
	assert_near(result_number(&result, "objects", 0, "seen"), 3);
	assert_near(result_number(&result, "objects", 0, "freed_ns"),
		    3000 - START_NS);
	result_free(&result);
}
END_TEST

START_TEST(bare_addresses_are_grouped_by_nearness)
{
	struct scratch scratch = scratch_begin(&info);
	struct result result;

	add_sites(scratch.writer);
	for (uint64_t i = 0; i < 100; i++)
		add_point(scratch, 0, 0, 0x10000000 + (i << 22));
	add_point(scratch, 0, 0, UINT64_MAX);
	result = analyse(scratch, "objects", (struct filter){ 0 });
	ck_assert_uint_eq(nr_rows(&result, "objects"), 2);
	ck_assert_str_eq(result_text(&result, "objects", 0, "name"),
			 "[near 0x10000000]");
	ck_assert_ptr_null(result_text(&result, "objects", 0, "kind"));
	assert_near(result_number(&result, "objects", 0, "seen"), 100);
	result_free(&result);
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("objects");

	tcase_add_loop_test(tests, objects_and_fields_equal_the_model, 0, 3);
	tcase_add_test(tests, the_filter_takes_a_name_or_a_site);
	tcase_add_test(tests, flows_equal_the_model);
	tcase_add_test(tests, a_block_holds_in_its_space_until_it_is_freed);
	tcase_add_test(tests, bare_addresses_are_grouped_by_nearness);
	return run_tests("objects", tests);
}
