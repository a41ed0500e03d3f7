// SPDX-License-Identifier: GPL-2.0
/* The tables of a summary: see Documentation/reference/trace.md. */
#include <math.h>
#include <string.h>

#include "analysis/digest/rows.h"
#include "util/alloc.h"

/* These stand for members of ROW, which is set before each list. */
#define M(name, member, rule) MEMBER(name, ROW, member, rule)

/* NOLINTBEGIN(bugprone-macro-parentheses): they name members */
#define TALLY(name, tally)                                                     \
	M(name ".seen", tally.seen, ADD),                                      \
		M(name ".weight", tally.weight, WEIGH),                        \
		M(name ".time_ns", tally.time_ns, ADD),                        \
		M(name ".squares", tally.squares, WEIGH),                      \
		M(name ".products", tally.products, WEIGH)

#define ESTIMATE(name, estimate)                                               \
	M(name ".value", estimate.value, ADD),                                 \
		M(name ".low", estimate.low, ADD),                             \
		M(name ".high", estimate.high, ADD),                           \
		M(name ".method", estimate.method, METHOD)

#define CLASSES(weights, rule)                                                 \
	M("unclassified", weights[MST_CLASS_UNKNOWN], rule),                   \
		M("constant", weights[MST_CLASS_CONSTANT], rule),              \
		M("strided", weights[MST_CLASS_STRIDED], rule),                \
		M("irregular", weights[MST_CLASS_IRREGULAR], rule)

#define FUNCTION(site)                                                         \
	M(COLUMN_MODULE, site.module, KEEP), M("function", site.function, KEEP)

#define GROUP(group)                                                           \
	TALLY("use", group.tally), CLASSES(group.class_weight, WEIGH),         \
		M("implied", group.nr_implied, ADD),                           \
		M("implied_weight", group.implied_weight, WEIGH),              \
		M("latencies", group.nr_latencies, ADD),                       \
		M("cycles", group.cycles, ADD),                                \
		M("stride", group.stride, KEEP),                               \
		M("stride_weight", group.stride_weight, WEIGHT)
/* NOLINTEND(bugprone-macro-parentheses) */

#define RANK_NAME                                                              \
	M("host", name.host, KEEP), M("rank", name.rank, KEEP),                \
		M(COLUMN_SPACE, name.space, KEEP), M("pid", name.pid, KEEP),   \
		M("unit", name.unit, KEEP)

#define MARK M("cache", mark.name, KEEP), M("bytes", mark.cache.bytes, KEEP)

#define ROW struct census_row
static const struct member census_members[] = {
	M("cut", is_cut, ADD),
	M("unit", census.unit, KEEP),
	M("timed", census.timed, WEIGH),
	TALLY("all", census.all),
	TALLY("kept", census.kept),
	M("idle_ns", census.idle_ns, ADD),
	M("idle_squares", census.idle_squares, ADD),
	M("implied", census.nr_implied, ADD),
	M("windows", census.nr_windows, ADD),
	M("threads", census.nr_threads, ADD),
	M("stretches", census.nr_stretches, ADD),
	M("last_at", census.last_ns, MOST),
	M("unweighted_windows", census.nr_other_unit, ADD),
	M("unseen_untimed", census.unseen_untimed, ADD),
	M("lost_records", census.lost.records, ADD),
	M("lost_windows", census.lost.windows, ADD),
	M("has_counts", census.has_counts, ADD),
	M("counted", census.counted, ADD),
	M("estimated", census.estimated, ADD),
	M("assumed", census.assumed, ADD),
};
#undef ROW

#define ROW struct cause_row
static const struct member cause_members[] = {
	M("cause", cause, KEEP),
	M("cut_windows", cut, ADD),
	M("unseen", count, ADD),
	M("unseen_ns", ns, ADD),
};
#undef ROW

#define ROW struct totals_row
static const struct member totals_members[] = {
	M("loads", loads, ADD),
	M("blocks", blocks, ADD),
	CLASSES(class_weight, WEIGH),
	M("implied_weight", implied_weight, WEIGH),
	M("unfiltered", unfiltered, ADD),
	ESTIMATE("accesses", accesses),
	ESTIMATE("data_size", data_size),
	M("L1", levels.served[MST_LEVEL_L1], ADD),
	M("LFB", levels.served[MST_LEVEL_LFB], ADD),
	M("L2", levels.served[MST_LEVEL_L2], ADD),
	M("L3", levels.served[MST_LEVEL_L3], ADD),
	M("DRAM", levels.served[MST_LEVEL_DRAM], ADD),
	M("remote", levels.served[MST_LEVEL_REMOTE], ADD),
	M("served", levels.nr_served, ADD),
	M("cycles", levels.cycles, ADD),
	M("latencies", levels.nr_timed, ADD),
};
#undef ROW

#define ROW struct group_row
static const struct member group_members[] = {
	FUNCTION(site),
	M("file", site.file, KEEP),
	M("line", site.line, KEEP),
	M("offset", site.offset, KEEP),
	M("ip", site.ip, KEEP),
	M("site_weight", site_weight, WEIGHT),
	GROUP(group),
	ESTIMATE("footprint", footprint),
	M("spanned", activity.spanned, WEIGH),
	M("fresh", activity.fresh, WEIGH),
	M("used", activity.used, WEIGH),
	M("distances", activity.distance_sum, WEIGH),
	M("bin0", activity.bins[0], WEIGH),
	M("bin1", activity.bins[1], WEIGH),
	M("bin2", activity.bins[2], WEIGH),
	M("bin3", activity.bins[3], WEIGH),
	M("bin4", activity.bins[4], WEIGH),
	M("bin5", activity.bins[5], WEIGH),
	M("bin6", activity.bins[6], WEIGH),
	M("bin7", activity.bins[7], WEIGH),
	M("bin8", activity.bins[8], WEIGH),
	M("bin9", activity.bins[9], WEIGH),
	M("bin10", activity.bins[10], WEIGH),
	M("cold", activity.bins[ACTIVITY_BIN_COLD], WEIGH),
};
#undef ROW

#define ROW struct object_row
static const struct member object_members[] = {
	M("name", object.name, KEEP),
	M("family", family, KEEP),
	M("field", field, KEEP),
	M("storage", object.storage, KEEP),
	M("nameless", object.is_nameless, KEEP),
	M("place", object.site, KEEP),
	M("allocator", object.function, KEEP),
	M("caller", object.caller, KEEP),
	M("bytes", object.allocated_bytes, ADD),
	M("allocations", object.nr_allocations, ADD),
	M("allocations_seen", object.nr_blocks, ADD),
	M("freed", object.nr_freed, ADD),
	M("first_at", object.first_ns, LEAST),
	M("last_at", object.last_ns, MOST),
	M("lifetimes_ns", object.lifetimes_ns, ADD),
	M("stores", store_weight, WEIGH),
	M("in_fields", field_weight, WEIGH),
	FUNCTION(use.site),
	M("site_weight", use.site_weight, WEIGHT),
	GROUP(use.group),
};
#undef ROW

#define ROW struct reuse_row
static const struct member reuse_members[] = {
	M("bin", bin, KEEP),
	M("count", count, ADD),
	M("weight", weight, WEIGH),
};
#undef ROW

#define ROW struct curve_row
static const struct member curve_members[] = {
	MARK,
	M("reach_only", mark.is_reach_only, KEEP),
	M("needed", is_needed, ADD),
	M("basis", basis, KEEP),
	M("caveat", has_caveat, ADD),
	M("weight", weight, ADD),
	ESTIMATE("missed", missed),
};
#undef ROW

#define ROW struct culprit_row
static const struct member culprit_members[] = {
	MARK,
	FUNCTION(site),
	M("object", object, KEEP),
	M("family", family, KEEP),
	M("weight", figures.accesses, ADD),
	ESTIMATE("missed", figures.ratio),
	ESTIMATE("share", figures.share),
	ESTIMATE("count", figures.count),
};
#undef ROW

#define ROW struct rank_row
static const struct member rank_members[] = {
	RANK_NAME,
	M("cut", is_cut, ADD),
	M("weight", weight, ADD),
	M("squares", squares, ADD),
	ESTIMATE("accesses", accesses),
	ESTIMATE("data_size", data_size),
	CLASSES(class_weight, ADD),
	M("missed_small", missed[0], ADD),
	M("missed_large", missed[1], ADD),
};
#undef ROW

#define ROW struct rank_function_row
static const struct member rank_function_members[] = {
	RANK_NAME,
	FUNCTION(site),
	M("weight", weight, ADD),
};
#undef ROW

const char *object_family(const struct object *object)
{
	static const char *const families[][2] = {
		{ "[stack ", "[stack]" },
		{ "[anon ", "[anon]" },
		{ "[near ", "[unnamed]" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(families); i++)
		if (strstr(object->name, families[i][0]) == object->name)
			return families[i][1];
	return object->long_name ?: object->name;
}

/* A row that starts with a small number. */
static uint64_t by_number(const void *row, const struct mst_reader *trace)
{
	(void)trace;
	return *(const uint32_t *)row;
}

static uint64_t by_function(const void *row, const struct mst_reader *trace)
{
	const struct mst_site *site = &((const struct group_row *)row)->site;

	return function_key(site, module_path(trace, site));
}

static uint64_t by_line(const void *row, const struct mst_reader *trace)
{
	const struct mst_site *site = &((const struct group_row *)row)->site;

	return line_key(site, module_path(trace, site));
}

static uint64_t by_object(const void *opaque, const struct mst_reader *trace)
{
	const struct object_row *row = opaque;

	(void)trace;
	return hash_text(hash_text(0, row->family), row->field);
}

uint64_t mark_key(const struct mark *mark)
{
	double bytes = mark->cache.bytes;

	return hash_text(bytes < 0x1p63 ? (uint64_t)bytes : 0, mark->name);
}

static uint64_t by_cache(const void *row, const struct mst_reader *trace)
{
	(void)trace;
	return mark_key(&((const struct curve_row *)row)->mark);
}

static uint64_t by_culprit(const void *opaque, const struct mst_reader *trace)
{
	const struct culprit_row *row = opaque;
	uint64_t key = mix64(mark_key(&row->mark));

	if (row->object)
		return hash_text(key, row->family);
	return key + function_key(&row->site, module_path(trace, &row->site));
}

static uint64_t by_rank(const void *row, const struct mst_reader *trace)
{
	const struct rank_name *name = row;
	uint64_t number =
		name->rank != MST_NO_ID ? name->rank : ~(uint64_t)name->space;

	(void)trace;
	return mix64(hash_text(mix64(number), name->host) + name->unit);
}

static uint64_t by_rank_function(const void *opaque,
				 const struct mst_reader *trace)
{
	const struct rank_function_row *row = opaque;

	return by_rank(&row->name, trace) +
	       function_key(&row->site, module_path(trace, &row->site));
}

static void add_group(void *opaque, const void *more)
{
	const struct group_row *row = more;
	struct group_row *sum = opaque;

	if (row->site_weight > sum->site_weight) {
		sum->site = row->site;
		sum->site_weight = row->site_weight;
	}
	if (row->group.stride_weight > sum->group.stride_weight) {
		sum->group.stride = row->group.stride;
		sum->group.stride_weight = row->group.stride_weight;
	}
}

static void add_object(void *opaque, const void *more)
{
	const struct object_row *row = more;
	struct object_row *sum = opaque;

	add_group(&sum->use, &row->use);
	if (!texts_equal(sum->object.name, row->object.name))
		sum->object.name = sum->family;
}

static void add_curve(void *opaque, const void *more)
{
	const struct curve_row *row = more;
	struct curve_row *sum = opaque;

	if (row->basis < sum->basis)
		sum->basis = row->basis;
}

static void add_culprit(void *opaque, const void *more)
{
	const struct culprit_row *row = more;
	struct culprit_row *sum = opaque;

	if (!texts_equal(sum->object, row->object))
		sum->object = sum->family;
}

/* clang-format off */
const struct sheet sheets[NR_SHEETS] = {
	[SHEET_CENSUS] = {
		.schema = SCHEMA_OF("sums.census", struct census_row, census_members),
	},
	[SHEET_CAUSES] = {
		.schema = SCHEMA_OF("sums.causes", struct cause_row, cause_members),
		.key = by_number,
	},
	[SHEET_TOTALS] = {
		.schema = SCHEMA_OF("sums.totals", struct totals_row, totals_members),
	},
	[SHEET_FUNCTIONS] = {
		.schema = SCHEMA_OF("sums.functions", struct group_row, group_members),
		.key = by_function,
		.add = add_group,
	},
	[SHEET_LINES] = {
		.schema = SCHEMA_OF("sums.lines", struct group_row, group_members),
		.key = by_line,
		.add = add_group,
	},
	[SHEET_OBJECTS] = {
		.schema = SCHEMA_OF("sums.objects", struct object_row, object_members),
		.key = by_object,
		.add = add_object,
	},
	[SHEET_REUSE] = {
		.schema = SCHEMA_OF("sums.reuse", struct reuse_row, reuse_members),
		.key = by_number,
	},
	[SHEET_CURVE] = {
		.schema = SCHEMA_OF("sums.curve", struct curve_row, curve_members),
		.key = by_cache,
		.add = add_curve,
		.is_all_weights = true,
	},
	[SHEET_CULPRITS] = {
		.schema = SCHEMA_OF("sums.culprits", struct culprit_row, culprit_members),
		.key = by_culprit,
		.add = add_culprit,
		.is_all_weights = true,
	},
	[SHEET_RANKS] = {
		.schema = SCHEMA_OF("sums.ranks", struct rank_row, rank_members),
		.key = by_rank,
	},
	[SHEET_RANK_FUNCTIONS] = {
		.schema = SCHEMA_OF("sums.rank_functions", struct rank_function_row,
				    rank_function_members),
		.key = by_rank_function,
	},
};
/* clang-format on */
