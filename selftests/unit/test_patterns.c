// SPDX-License-Identifier: GPL-2.0
/* Patterns are unfolded again, and measures compared with brute force. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "patterns/compat.h"
#include "patterns/list.h"
#include "patterns/output/output.h"
#include "scratch_trace.h"
#include "util/alloc.h"

#define BASE UINT64_C(0x7f0000000000)
#define WINDOW 1000

/* One run over a trace whose sites all load @size bytes. */
struct run {
	struct scratch scratch;
	struct mst_reader *trace;
	struct pattern_options options;
	struct patterns found;
};

static void begin(struct run *run, uint32_t size, uint32_t nr_sites)
{
	const struct mst_info info = { .source = "test",
				       .capabilities = MST_CAN_ORDER };

	run->scratch = scratch_begin(&info);
	run->options = default_pattern_options;
	run->options.min_instances = run->options.min_distances = 0;
	run->options.unit_step = 0;
	for (uint32_t i = 0; i < nr_sites; i++)
		assert_ok(mst_writer_add_site(
			run->scratch.writer,
			&(struct mst_site){ .module = MST_NO_ID,
					    .ip = 0x1000 * (i + 1),
					    .size = size }));
}

/* After a gap, and then with none. */
static void add(struct run *run, uint32_t tid, uint32_t site,
		const uint64_t *addr, size_t count)
{
	uint32_t sites[WINDOW];

	for (size_t i = 0; i < WINDOW; i++)
		sites[i] = site;
	for (size_t done = 0; done < count; done += WINDOW) {
		struct mst_window window = {
			.tid = tid,
			.continues = done > 0,
			.count = MIN(WINDOW, count - done),
			.site = sites,
			.addr = addr + done,
		};

		assert_ok(mst_writer_add_window(run->scratch.writer, &window));
	}
}

static const struct pattern *finish(struct run *run)
{
	const struct mst_record *record;
	struct extraction *extraction;

	run->trace = scratch_read(&run->scratch);
	extraction = extraction_begin(run->trace, &run->options);
	while (mst_next(run->trace, &record) > 0)
		extraction_feed(extraction, record);
	extraction_finish(extraction, &run->found);
	ck_assert_uint_gt(run->found.count, 0);
	return run->found.all;
}

static void end(struct run *run)
{
	patterns_free(&run->found);
	scratch_end(&run->scratch, run->trace);
}

static uint64_t *repeating(size_t count, size_t period, int64_t delta,
			   uint64_t bytes, uint64_t *seed)
{
	uint64_t *addr = xcalloc(count, sizeof(*addr));

	for (size_t i = 0; i < count; i++)
		addr[i] = i < period ?
				  BASE + next_random(seed) % bytes / 8 * 8 :
				  addr[i - period] + delta;
	return addr;
}

/* Returns how many of the first accesses the pattern gives back. */
static uint64_t assert_unfolds(const struct pattern *pattern,
			       const uint64_t *addr, size_t count)
{
	const struct pattern_part *part = pattern->parts;
	uint64_t total = pattern->length * pattern->count, wrong = 0;
	unsigned int shift = part->candidate->shift;
	uint64_t low = range_of(addr, MIN(total, count)).low >> shift;

	ck_assert_uint_le(total, count);
	for (uint64_t i = 0; i < total; i++)
		wrong += part->index[i % pattern->length] +
				 i / pattern->length * part->delta !=
			 (addr[i] >> shift) - low;
	ck_assert_uint_eq(wrong, 0);
	return total;
}

static size_t slow_period(const uint64_t *a, size_t count)
{
	for (size_t period = 1; period <= count / 2; period++) {
		size_t i = 0;

		while (i + period < count &&
		       a[i + period] - a[i] == a[period] - a[0])
			i++;
		if (i + period == count)
			return period;
	}
	return 0;
}

START_TEST(periods_equal_brute_force)
{
	uint64_t seed = 1, a[200], wrong = 0;

	for (int round = 0; round < 20000; round++) {
		size_t count = next_random(&seed) % ARRAY_SIZE(a);
		size_t period = 1 + next_random(&seed) % 60;
		size_t flaw = next_random(&seed) % 400;
		uint64_t rarity = 2 + next_random(&seed) % 20;

		a[0] = 0;
		for (size_t i = 1; i < count; i++)
			a[i] = a[i - 1] + (i == flaw) +
			       (i > period ? a[i - period] - a[i - period - 1] :
					     !(next_random(&seed) % rarity));
		wrong += find_period(a, NULL, count) != slow_period(a, count);
	}
	ck_assert_uint_eq(wrong, 0);
}
END_TEST

/* Some repeat to their end, and some stop before or after being cut. */
START_TEST(folding_loses_nothing_unsaid)
{
	static const int64_t deltas[] = { 0, 8, 24, 4096, -64 };
	uint64_t seed = _i;
	size_t period = 1 + next_random(&seed) % (_i % 3 ? 30 : 3000);
	size_t count = 20000 + next_random(&seed) % 20000;
	int64_t delta = deltas[_i % ARRAY_SIZE(deltas)] + (period == 1) * 8;
	uint64_t *addr = repeating(count, period, delta, 1 << 20, &seed), kept;
	bool is_flawed = _i % 4 == 3;
	const struct pattern *pattern;
	struct run run;

	addr[next_random(&seed) % count] += is_flawed * 4096;
	begin(&run, _i % 7 ? 8 : 16, 1);
	if (_i % 2)
		run.options.max_length = 13000;
	add(&run, 1, 0, addr, count);
	pattern = finish(&run);
	kept = assert_unfolds(pattern, addr, count);
	ck_assert(pattern->is_cut || count - kept < pattern->length);
	ck_assert_uint_le(pattern->length, run.options.max_length);
	if (!is_flawed && delta >= 0) {
		ck_assert_int_eq(pattern->fold, FOLD_EXACT);
		ck_assert_uint_le(pattern->length, 2 * period);
		ck_assert(!pattern->is_cut);
	}
	ck_assert_double_eq(pattern->parts->original.accesses, count);
	end(&run);
	free(addr);
}
END_TEST

START_TEST(windows_fold_at_any_phase)
{
	uint64_t seed = 1, *addr = repeating(40000, 12, 512, 4096, &seed);
	const struct pattern *pattern;
	struct run run;

	addr[30001] += _i * 8;
	begin(&run, 8, 1);
	for (size_t start = 0; start < 39000; start += 997)
		add(&run, 1, 0, addr + start, start ? 100 : 120);
	pattern = finish(&run);
	ck_assert_uint_eq(steps_total(&pattern->parts->candidate->steps),
			  119 + 39 * 99);
	ck_assert_int_eq(pattern->fold, _i ? FOLD_NONE : FOLD_WINDOWS);
	if (!_i)
		ck_assert_uint_eq(assert_unfolds(pattern, addr, 40000), 4020);
	end(&run);
	free(addr);
}
END_TEST

START_TEST(gaps_make_no_steps)
{
	uint64_t seed = 1, addr[8];
	struct run run;

	begin(&run, 8, 1);
	for (int window = 0; window < 300; window++) {
		addr[0] = BASE + next_random(&seed) % 100000 * 8;
		for (size_t i = 1; i < ARRAY_SIZE(addr); i++)
			addr[i] = addr[i - 1] + 8;
		add(&run, window % 100, 0, addr, ARRAY_SIZE(addr));
	}
	ck_assert_uint_eq(finish(&run)->parts->candidate->steps.longest, 1);
	end(&run);
}
END_TEST

START_TEST(memory_is_shared_out)
{
	enum {
		SITES = 8,
		COUNT = 20000
	};
	uint64_t seed = 1, *addr = repeating(COUNT, COUNT, 0, 1 << 16, &seed);
	const struct pattern *pattern;
	uint64_t kept = 0;
	struct run run;

	begin(&run, 8, SITES);
	run.options.memory = 256 << 10;
	for (uint32_t site = 0; site < SITES; site++)
		add(&run, 1, site, addr, COUNT);
	pattern = finish(&run);
	for (int i = 0; i < SITES; i++) {
		kept += assert_unfolds(&pattern[i], addr, COUNT);
		ck_assert(pattern[i].is_cut);
		ck_assert_uint_ge(pattern[i].length, 1000);
		ck_assert_double_eq(pattern[i].parts->original.accesses, COUNT);
	}
	ck_assert_uint_le(kept * sizeof(*addr), run.options.memory);
	end(&run);
	free(addr);
}
END_TEST

static struct locality slow_locality(const uint64_t *addr, size_t count,
				     size_t nr_lines)
{
	uint64_t *recent = xcalloc(nr_lines, sizeof(*recent));
	bool *used = xcalloc(nr_lines, 8);
	struct locality truth = { .accesses = (double)count };
	size_t known = 0;

	for (size_t i = 0; i < count; i++) {
		uint64_t line = addr[i] / LINE_BYTES;
		size_t at = 0;

		while (at < known && recent[at] != line)
			at++;
		if (at == known)
			truth.lines = (double)++known;
		else
			truth.reuses[at ? 1 + (int)log2((double)at) : 0]++;
		memmove(recent + 1, recent, at * sizeof(*recent));
		*recent = line;
		truth.used_bytes += used[(addr[i] - BASE) / 8] ? 0 : 8;
		used[(addr[i] - BASE) / 8] = true;
	}
	free(recent);
	free(used);
	return truth;
}

/* Exact on few lines, and close on many, with and without hot ones. */
START_TEST(gauge_equals_brute_force)
{
	size_t count = 30000, nr_lines = _i ? 16000 : 3000;
	uint64_t seed = 1;
	uint64_t *addr =
		repeating(count, count, 0, nr_lines * LINE_BYTES, &seed);
	double margin = _i ? 0.04 : 1e-9;
	struct gauge *gauge = gauge_new(8);
	struct locality truth, got = { 0 };

	for (size_t i = 0; _i == 2 && i < count; i += 3)
		addr[i] = BASE + i % 5 * LINE_BYTES;
	truth = slow_locality(addr, count, nr_lines);
	gauge_add(gauge, addr, count);
	gauge_read(gauge, &got);
	ck_assert_int_eq(got.is_estimate, _i > 0);
	ck_assert_double_eq_tol(got.lines / truth.lines, 1, margin);
	ck_assert_double_eq_tol(locality_line_use(&got),
				locality_line_use(&truth), margin);
	for (int bin = _i ? 9 : 0; bin < REUSE_BINS; bin++)
		ck_assert_double_eq_tol(locality_share(&got, 0, bin),
					locality_share(&truth, 0, bin), margin);
	gauge_free(gauge);
	free(addr);
}
END_TEST

START_TEST(steps_fall_in_their_bins)
{
	static const int64_t list[] = { 0,    1,    -1,	     2,
					3,    -4,   512,     513,
					-512, -513, 1 << 30, -(1 << 30) };
	uint64_t addr[ARRAY_SIZE(list) + 1] = { BASE };
	struct steps steps;

	for (size_t i = 0; i < ARRAY_SIZE(list); i++)
		addr[i + 1] = addr[i] + 4 * list[i];
	steps_init(&steps, 512);
	steps_add(&steps, addr, ARRAY_SIZE(addr), 2);
	ck_assert_uint_eq(steps.far, 4);
	ck_assert_uint_eq(steps.distinct, 10);
	for (int bin = 0; bin < STEP_BINS; bin++) {
		uint64_t count = 0;

		for (size_t i = 0; i < ARRAY_SIZE(list); i++)
			count += list[i] >= step_bin_from(bin) &&
				 list[i] <= step_bin_to(bin);
		ck_assert_uint_eq(steps.bins[bin], count);
	}
	steps_free(&steps);
}
END_TEST

static void print_index(void *out, uint64_t index)
{
	write_indices(out, &index, 1);
	fputc(' ', out);
}

START_TEST(indices_survive_packing_and_printing)
{
	static const int64_t steps[] = { 0,	     1, 1,	  9997,	     1,
					 99989999,   1, 1L << 40, INT32_MIN, 1,
					 -INT32_MAX, 1 };
	char got[256] = "", wanted[256], *at = wanted;
	FILE *out = fmemopen(got, sizeof(got), "w");
	struct packed packed = { 0 };
	long long index = 0;

	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		at += sprintf(at, "%lld ", index += steps[i]);
		if (steps[i] == 1)
			packed.nr_ones++;
		else
			packed_add(&packed, steps[i]);
	}
	packed_visit(&packed, print_index, out);
	fclose(out);
	ck_assert_str_eq(got, wanted);
	packed_free(&packed);
}
END_TEST

/* Site i has 24 + 8 * (i % 6) accesses: 3 to 8 windows, but for the last. */
START_TEST(compat_ranks_as_gs_patterns_does)
{
	static const int order[] = { 5, 4, 10, 11, 3, 9, 2, 8, 1, 7 };
	uint64_t seed = 1, *addr = repeating(64, 64, 0, 2048, &seed);
	struct compat_pc *chosen[2 * COMPAT_TOP];
	const struct mst_record *record;
	struct compat compat;
	struct run run;

	begin(&run, 8, 12);
	for (uint32_t site = 0; site < 12; site++)
		add(&run, 1, site, addr, 24 + 8 * (site % 6));
	run.trace = scratch_read(&run.scratch);
	compat_begin(&compat, run.trace, SIZE_MAX);
	while (mst_next(run.trace, &record) > 0)
		compat_feed(&compat, record->window);
	compat_end_pass(&compat);
	for (size_t i = 0; i < compat.nr_scored[MST_LOAD]; i++)
		compat.scored[MST_LOAD][i]->line = xstrdup("a.c:1");
	ck_assert_uint_eq(compat_choose(&compat, chosen), COMPAT_TOP);
	for (int i = 0; i < COMPAT_TOP; i++)
		ck_assert_uint_eq(chosen[i]->site->ip, 0x1000 * (order[i] + 1));
	ck_assert_double_eq(chosen[0]->percent, 100.0 * 8 / 65);
	compat_free(&compat);
	scratch_end(&run.scratch, run.trace);
	free(addr);
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("patterns");

	tcase_add_test(tests, periods_equal_brute_force);
	tcase_add_loop_test(tests, folding_loses_nothing_unsaid, 0, 40);
	tcase_add_loop_test(tests, windows_fold_at_any_phase, 0, 2);
	tcase_add_test(tests, gaps_make_no_steps);
	tcase_add_test(tests, memory_is_shared_out);
	tcase_add_loop_test(tests, gauge_equals_brute_force, 0, 3);
	tcase_add_test(tests, steps_fall_in_their_bins);
	tcase_add_test(tests, indices_survive_packing_and_printing);
	tcase_add_test(tests, compat_ranks_as_gs_patterns_does);
	return run_tests("patterns", tests);
}
