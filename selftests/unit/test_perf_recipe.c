// SPDX-License-Identifier: GPL-2.0
/* The choice of events, from made-up sysfs trees; and the filters after it. */
#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "record/perf/points.h"
#include "record/perf/refusal.h"
#include "record/perf/sysfs.h"
#include "scratch_trace.h"

static char root[64];
static struct recipe recipe;
static struct source_reason why;
static struct source_request request;

static void make_root(void)
{
	strcpy(root, "/tmp/memsamp-sysfs.XXXXXX");
	ck_assert_ptr_nonnull(mkdtemp(root));
}

static int remove_one(const char *path, const struct stat *status, int type,
		      struct FTW *place)
{
	(void)status, (void)type, (void)place;
	return remove(path);
}

static void remove_root(void)
{
	nftw(root, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

static void put(const char *pmu, const char *file, const char *text)
{
	char path[PATH_MAX];
	FILE *out;

	snprintf(path, sizeof(path), "%s/%s/%s", root, pmu, file);
	for (char *at = path + strlen(root); (at = strchr(at + 1, '/'));) {
		*at = '\0';
		mkdir(path, S_IRWXU);
		*at = '/';
	}
	out = fopen(path, "we");
	ck_assert_ptr_nonnull(out);
	fprintf(out, "%s\n", text);
	fclose(out);
}

static void put_intel(const char *pmu, const char *type, const char *name,
		      const char *loads)
{
	put(pmu, "type", type);
	put(pmu, "caps/pmu_name", name);
	put(pmu, "caps/max_precise", "3");
	put(pmu, "format/event", "config:0-7");
	put(pmu, "format/umask", "config:8-15");
	put(pmu, "format/ldlat", "config1:0-15");
	put(pmu, "events/mem-loads", loads);
}

static void put_skylake(void)
{
	put_intel("cpu", "4", "skylake", "event=0xcd,umask=0x1,ldlat=3");
}

static void put_hybrid(void)
{
	put_intel("cpu_core", "4", "alderlake_hybrid",
		  "event=0xcd,umask=0x1,ldlat=3");
	put("cpu_core", "events/mem-loads-aux", "event=0x03,umask=0x82");
	put("cpu_core", "cpus", "0-15");
	put_intel("cpu_atom", "10", "alderlake_hybrid",
		  "event=0xd0,umask=0x5,ldlat=3");
	put("cpu_atom", "cpus", "16-23");
}

static void put_amd(void)
{
	put("cpu", "type", "4");
	put("cpu", "caps/max_precise", "0");
	put("cpu", "format/event", "config:0-7,32-35");
	put("ibs_op", "type", "11");
	put("ibs_op", "format/cnt_ctl", "config:19");
}

static void put_power8(void)
{
	put("cpu", "type", "4");
	put("cpu", "caps/pmu_name", "POWER8");
	put("cpu", "format/event", "config:0-49");
	put("cpu", "format/pmcxsel", "config:0-7");
	put("cpu", "events/mem_access", "event=0x10401e0");
}

static bool choose(enum record_event event, bool stores, double ratio)
{
	request.event = event;
	request.loads = true;
	request.stores = stores;
	request.ratio = ratio;
	return recipe_for_samples(root, &request, &recipe, &why);
}

static const struct perf_event_attr *expect(size_t index, uint32_t type,
					    uint64_t config, enum perf_op op)
{
	const struct perf_event_attr *attr = &recipe.events.specs[index].attr;

	ck_assert_uint_lt(index, recipe.events.count);
	ck_assert_uint_eq(attr->type, type);
	ck_assert_uint_eq(attr->config, config);
	ck_assert_int_eq(recipe.ops[index], op);
	return attr;
}

static void expect_refusal(bool chosen, const char *words)
{
	ck_assert(!chosen);
	ck_assert_msg(strstr(why.text, words), "said: %s", why.text);
}

START_TEST(lists_have_gaps)
{
	static const int all[] = { 0, 1, 4, 8, 9, -1 };

	for (int i = 0, at = -1; i < 6; i++)
		ck_assert_int_eq(at = list_next("0-1,4,8-9", at), all[i]);
	ck_assert_int_eq(list_next("", -1), -1);
}
END_TEST

START_TEST(a_field_may_be_split)
{
	struct perf_event_attr attr = { .config = 0xff0f };
	struct pmu pmu;

	put_amd();
	ck_assert(pmu_find(root, "cpu", &pmu));
	ck_assert(pmu_set(&pmu, "event", 0x1c0, &attr));
	ck_assert_uint_eq(attr.config, 0x10000ffc0);
	ck_assert(!pmu_set(&pmu, "event", 0x1000, &attr));
	ck_assert(!pmu_set_terms(&pmu, "event=1,absent", &attr));
}
END_TEST

START_TEST(intel_samples_all_accesses)
{
	const struct perf_event_attr *loads;
	struct event_specs totals;

	put_skylake();
	ck_assert(choose(EVENT_ACCESSES, true, 1e-4));
	loads = expect(0, 4, 0x81d0, PERF_OP_LOAD);
	expect(1, 4, 0x82d0, PERF_OP_STORE);
	ck_assert(loads->precise_ip == 2 && loads->exclude_kernel);
	ck_assert_uint_eq(loads->sample_period, 10007);
	ck_assert_int_eq(recipe.unit, MST_UNIT_ACCESSES);

	ck_assert(choose(EVENT_ACCESSES, false, 0));
	ck_assert_uint_eq(recipe.events.count, 1);
	ck_assert(loads->sample_type & PERF_SAMPLE_PERIOD);
	ck_assert(recipe_for_totals(root, &request, &totals));
	ck_assert_uint_eq(totals.count, 1);
	ck_assert_uint_eq(totals.specs[0].attr.config, 0x81d0);
	ck_assert_uint_eq(totals.specs[0].attr.sample_period, 0);
	request.nr_functions = 1;
	ck_assert(!recipe_for_totals(root, &request, &totals));
}
END_TEST

START_TEST(hybrid_has_events_for_each_kind_of_core)
{
	const struct event_spec *specs = recipe.events.specs;
	struct event_specs totals;

	put_hybrid();
	ck_assert(choose(EVENT_ACCESSES, true, 0));
	expect(1, 4, 0x82d0, PERF_OP_STORE);
	expect(2, 10, 0x81d0, PERF_OP_LOAD);
	ck_assert_str_eq(specs[1].cpus, "0-15");
	ck_assert_str_eq(specs[3].cpus, "16-23");

	request.min_latency = 30;
	ck_assert(choose(EVENT_LATENCY, false, 0));
	ck_assert_uint_eq(recipe.events.count, 3);
	ck_assert_uint_eq(expect(0, 4, 0x8203, PERF_OP_NONE)->sample_period, 0);
	ck_assert_uint_eq(expect(1, 4, 0x01cd, PERF_OP_LOAD)->config1, 29);
	ck_assert_uint_eq(expect(2, 10, 0x05d0, PERF_OP_LOAD)->config1, 29);
	ck_assert(!specs[0].is_member && specs[1].is_member &&
		  !specs[2].is_member);
	ck_assert_int_eq(recipe.unit, MST_UNIT_EVENTS);
	ck_assert(!recipe_for_totals(root, &request, &totals));
}
END_TEST

START_TEST(lesser_machines_say_what_they_lack)
{
	struct event_specs totals;

	expect_refusal(choose(EVENT_ACCESSES, true, 0), "no PMU");
	ck_assert(choose(EVENT_PAGE_FAULTS, true, 0));
	put_skylake();
	put("cpu", "caps/max_precise", "0");
	expect_refusal(choose(EVENT_ACCESSES, true, 0), "no PEBS");
	ck_assert(recipe_for_totals(root, &request, &totals));
	put_intel("cpu", "4", "sandybridge", "event=0xcd,umask=0x1,ldlat=3");
	expect_refusal(choose(EVENT_ACCESSES, true, 0), "--event latency");
	ck_assert(choose(EVENT_LATENCY, false, 0));
	ck_assert_uint_eq(expect(0, 4, 0x01cd, PERF_OP_LOAD)->config1, 3);
}
END_TEST

START_TEST(amd_counts_operations)
{
	const struct perf_event_attr *attr;
	struct event_specs totals;

	put_amd();
	ck_assert(choose(EVENT_ACCESSES, true, 1.0 / 10010));
	attr = expect(0, 11, 1 << 19, PERF_OP_EITHER);
	ck_assert_uint_eq(attr->sample_period, 10016);
	ck_assert(!attr->exclude_kernel && !attr->exclude_hv);
	ck_assert_int_eq(recipe.unit, MST_UNIT_EVENTS);
	ck_assert(!recipe_for_totals(root, &request, &totals));
	expect_refusal(perf_refuse(&request, &recipe.events, EINVAL, &why),
		       "--cgroup");
	expect_refusal(choose(EVENT_ACCESSES, true, 0.1), "--ratio");

	put("ibs_op", "format/swfilt", "config2:0");
	ck_assert(choose(EVENT_LLC_MISS, false, 0));
	ck_assert(attr->exclude_kernel && attr->config2 == 1);
}
END_TEST

START_TEST(power_takes_its_named_events)
{
	put_power8();
	ck_assert(choose(EVENT_ACCESSES, true, 0));
	ck_assert(!expect(0, 4, 0x10401e0, PERF_OP_EITHER)->precise_ip);
	expect_refusal(choose(EVENT_LATENCY, false, 0), "no latency");

	put("cpu", "events/mem-loads", "event=0x34340401e0");
	put("cpu", "events/mem-stores", "event=0x343c0401e0");
	ck_assert(choose(EVENT_ACCESSES, true, 0));
	expect(0, 4, 0x34340401e0, PERF_OP_LOAD);
	expect(1, 4, 0x343c0401e0, PERF_OP_STORE);
	ck_assert(choose(EVENT_LATENCY, false, 0));
}
END_TEST

#define LOAD_FROM(level)                                                       \
	(PERF_MEM_S(OP, LOAD) | PERF_MEM_S(LVL, HIT) | PERF_MEM_S(LVL, level))

static bool keeps(uint16_t mode, uint64_t source, uint64_t latency)
{
	struct perf_record record = {
		.misc = mode,
		.sample = { .addr = 64,
			    .period = recipe.period,
			    .weight = latency,
			    .data_src = source },
	};
	struct perf_point point;
	struct points points;

	points_init(&points, &request, &recipe, NULL);
	return points_select(&points, &record, 0, &point);
}

START_TEST(what_hardware_lets_through_is_filtered)
{
	const uint16_t user = PERF_RECORD_MISC_USER;

	put_amd();
	ck_assert(choose(EVENT_ACCESSES, true, 0));
	ck_assert(keeps(user, PERF_MEM_S(OP, STORE), 0));
	ck_assert(!keeps(user, PERF_MEM_S(OP, NA), 0));
	ck_assert(!keeps(PERF_RECORD_MISC_KERNEL, LOAD_FROM(L1), 0));
	ck_assert(choose(EVENT_L1_MISS, false, 0));
	ck_assert(keeps(user, LOAD_FROM(L2), 14));
	ck_assert(!keeps(user, LOAD_FROM(L1), 14));
	ck_assert(choose(EVENT_LLC_MISS, false, 0));
	ck_assert(keeps(user, LOAD_FROM(LOC_RAM), 300));
	ck_assert(!keeps(user, LOAD_FROM(L3), 300));
	request.min_latency = 30;
	ck_assert(choose(EVENT_LATENCY, false, 0));
	ck_assert(keeps(user, LOAD_FROM(L3), 30));
	ck_assert(!keeps(user, LOAD_FROM(L3), 29));
	ck_assert(!keeps(user, PERF_MEM_S(OP, STORE), 30));
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("perf_recipe");

	tcase_add_checked_fixture(tests, make_root, remove_root);
	tcase_add_test(tests, lists_have_gaps);
	tcase_add_test(tests, a_field_may_be_split);
	tcase_add_test(tests, intel_samples_all_accesses);
	tcase_add_test(tests, hybrid_has_events_for_each_kind_of_core);
	tcase_add_test(tests, lesser_machines_say_what_they_lack);
	tcase_add_test(tests, amd_counts_operations);
	tcase_add_test(tests, power_takes_its_named_events);
	tcase_add_test(tests, what_hardware_lets_through_is_filtered);
	return run_tests("perf_recipe", tests);
}
