// SPDX-License-Identifier: GPL-2.0
/* Whole files are tested against binutils, in cli/symbols.sh. */
#include <stdlib.h>

#include "scratch_trace.h"
#include "symbol/names.h"
#include "symbol/spans.h"
#include "util/alloc.h"
#include "util/map.h"

START_TEST(readable_names)
{
	static const char *const names[][2] = {
		{ "solve.isra.0.cold", "solve" },
		{ "solve._omp_fn.3", "solve" },
		{ "memcpy@@GLIBC_2.14", "memcpy" },
		{ "runtime.mallocgc", "runtime.mallocgc" },
		{ "_ZN2ns4stepEPd.part.0", "ns::step" },
		{ "_ZN4core3fmt5write17h0123456789abcdefE",
		  "core::fmt::write" },
		{ "_RNvCs1234_7mycrate3run", "mycrate::run" },
		{ "__grid_MOD_relax._omp_fn.0", "grid::relax" },
		{ "_Zbroken", "_Zbroken" },
		{ "", "" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		char *name = name_readable(names[i][0]);

		ck_assert_str_eq(name, names[i][1]);
		free(name);
	}
}
END_TEST

static bool matches(const char *name, const char *symbol)
{
	struct name_query query;
	bool match;

	name_query_init(&query, name);
	match = name_matches(&query, symbol);
	name_query_free(&query);
	return match;
}

START_TEST(names_match_whole_words)
{
	ck_assert(matches("step", "_ZN2ns4stepEPd"));
	ck_assert(matches("ns::step(double *)", "_ZN2ns4stepEPd.cold"));
	ck_assert(matches("_ZN2ns4stepEPd", "_ZN2ns4stepEPd.isra.0"));
	ck_assert(matches("(anonymous namespace)::step",
			  "_ZN12_GLOBAL__N_14stepEv"));
	ck_assert(matches("name", "_Z4nameB5cxx11v"));
	ck_assert(matches("DAXPY", "daxpy_"));
	ck_assert(matches("fmt::write",
			  "_ZN4core3fmt5write17h0123456789abcdefE"));
	ck_assert(matches("solve._omp_fn.1", "solve._omp_fn.1"));

	ck_assert(!matches("solve._omp_fn.1", "solve._omp_fn.0"));
	ck_assert(!matches("ns::step(int)", "_ZN2ns4stepEPd"));
	ck_assert(!matches("s::step", "_ZN2ns4stepEPd"));
	ck_assert(!matches("ns", "_ZN2ns4stepEPd"));
	ck_assert(!matches("step", "step2"));
	ck_assert(!matches("step", "Step"));
	ck_assert(!matches("Grid", "_Z3sumN2ns4GridE"));
}
END_TEST

/* By brute force: the span that starts last, and of those the last added. */
static const struct span *innermost(const struct span *all, size_t count,
				    uint64_t address)
{
	const struct span *best = NULL;

	for (size_t i = 0; i < count; i++)
		if (all[i].start <= address && address < all[i].end &&
		    (!best || all[i].start >= best->start))
			best = &all[i];
	return best;
}

START_TEST(spans_equal_brute_force)
{
	const uint64_t base = UINT64_C(0xffffffffff); /* crosses many digits */
	struct spans spans = { 0 };
	struct span all[500];

	for (uint32_t i = 0; i < ARRAY_SIZE(all); i++) {
		uint64_t start = base - 1000 + mix64(i + 1) % 2000;

		all[i] = (struct span){ start,
					start + mix64(~i) % (i % 50 ? 6 : 99),
					i, 0 };
		spans_add(&spans, all[i].start, all[i].end, i);
	}
	spans_sort(&spans);
	for (uint64_t address = base - 1100; address < base + 1200; address++) {
		const struct span *expected =
			innermost(all, ARRAY_SIZE(all), address);
		const struct span *found = spans_find(&spans, address);

		ck_assert_uint_eq(found ? found->item + 1 : 0,
				  expected ? expected->item + 1 : 0);
	}
	spans_free(&spans);
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("symbol");

	tcase_add_test(tests, readable_names);
	tcase_add_test(tests, names_match_whole_words);
	tcase_add_test(tests, spans_equal_brute_force);
	return run_tests("symbol", tests);
}
