// SPDX-License-Identifier: GPL-2.0
/* PEBS: the DS area, and the records that go into its buffer. */
#include <linux/mm.h>
#include <linux/module.h>

#include "pmi.h"
#include "pmu.h"

#define object(...) model_object(&model_pebs_sheet, __VA_ARGS__)

/* Fills what a driver must not use, or pass on. */
#define GARBAGE 0x5ec2e75ec2e7ULL
#define KERNEL_TEXT 0xffffffff81000000ULL

MODEL_KNOB(pebs_kernel, 0, "one record in so many holds a kernel address");
MODEL_KNOB(pebs_vague, 32, "one of format 2 in so many has an unclear status");

static atomic_t nr_records;

/* Whether the hardware would find memory that somebody owns. */
static bool is_resident(u64 address, size_t size)
{
	const void *first = (const void *)address;
	const void *last = first + size - 1;

	return virt_addr_valid(first) && virt_addr_valid(last) &&
	       page_count(virt_to_page(first)) &&
	       page_count(virt_to_page(last));
}

static struct pmu_ds *find_ds(const struct pmu *pmu)
{
	u64 address = pmu->now.ds_area;

	return is_resident(address, sizeof(struct pmu_ds)) ? (void *)address :
							     NULL;
}

/* As bits of DATA_CFG. */
static u64 groups_of(const struct pmu *pmu, unsigned long counters)
{
	unsigned int n;

	for_each_set_bit(n, &counters, PMU_MAX_COUNTERS)
		if (pmu->now.selects[n] & SELECT_ADAPTIVE)
			return pmu->now.data_config;
	return 0;
}

static size_t record_size(u64 groups)
{
	static const size_t fixed_sizes[] = { 144, 176, 192, 200 };

	if (model_core()->format < ARRAY_SIZE(fixed_sizes))
		return fixed_sizes[model_core()->format];
	return 32 + (groups & BIT(0) ? 32 : 0) + (groups & BIT(1) ? 144 : 0) +
	       (groups & BIT(2) ? 256 : 0) +
	       (groups & BIT(3) ? 24 * ((groups >> 24) + 1) : 0);
}

void model_pebs_begin(struct pmu *pmu)
{
	unsigned long counters = pmu->running & pmu->now.pebs_enable;
	size_t size = record_size(groups_of(pmu, counters));
	const struct pmu_ds *ds = find_ds(pmu);
	unsigned int n;

	for_each_set_bit(n, &counters, PMU_MAX_COUNTERS)
		if (pmu->now.selects[n] & SELECT_INTERRUPT)
			object(6, "PEBS counter %u has INT set", n);
	if (!ds)
		return;
	pmu->index = ds->index;
	if (ds->threshold > ds->maximum || (ds->threshold - ds->base) % size)
		object(5, "the threshold is not at one of the records");
}

void model_pebs_check_index(struct pmu *pmu)
{
	const struct pmu_ds *ds = find_ds(pmu);

	if (ds && ds->index != pmu->index) {
		object(8, "the index was moved while PEBS ran");
		pmu->index = ds->index;
	}
}

bool model_pebs_has_records(const struct pmu *pmu)
{
	const struct pmu_ds *ds = find_ds(pmu);

	return ds && ds->index != ds->base;
}

static bool auxiliary_runs(const struct pmu *pmu)
{
	unsigned int n;

	for_each_set_bit(n, &pmu->running, 4)
		if ((u16)pmu->now.selects[n] == EVENT_AUXILIARY)
			return true;
	return false;
}

/* Whether the latency unit has followed the load that counter @n records. */
static bool is_timed(const struct pmu *pmu, unsigned int n)
{
	const struct model_core *core = model_core();

	return (u16)pmu->now.selects[n] == core->latency_event &&
	       (core->version >= 5 || pmu->now.pebs_enable & BIT_ULL(32 + n)) &&
	       (!core->needs_auxiliary || auxiliary_runs(pmu));
}

/* The address, the data source and the latency, which every format has so. */
static void put_memory(u64 *words, const struct pmu *pmu, unsigned int n,
		       const struct model_access *access)
{
	const struct model_core *core = model_core();
	u64 latency = access->latency;

	words[0] = access->address;
	if (!is_timed(pmu, n))
		return;
	/* The flags above the level differ between cores. */
	words[1] = core->sources[access->level] | model_random(4) << 4;
	words[2] = core->splits_latency ? latency << 32 | (u16)(latency + 9) :
					  (latency + 9) << 32 | latency;
}

static u64 status_of(const struct pmu *pmu, unsigned long counters)
{
	if (model_core()->format >= 3)
		return counters;
	if (model_one_in(READ_ONCE(pebs_vague)))
		return model_one_in(2) ? 0 : (u8)pmu->now.pebs_enable;
	/* A copy of GLOBAL_STATUS, less counters that are only armed. */
	return *model_global_status() & ~pmu->armed;
}

static void put_record(u64 *words, const struct pmu *pmu,
		       unsigned long counters, struct model_access access)
{
	u64 groups = groups_of(pmu, counters);
	size_t size = record_size(groups);

	if (model_one_in(READ_ONCE(pebs_kernel)))
		*(model_one_in(2) ? &access.ip : &access.address) = KERNEL_TEXT;
	memset64(words, GARBAGE, size / sizeof(u64));
	if (model_core()->format >= 4) {
		words[0] = (u64)size << 48 | (u64)model_random(U16_MAX) << 32 |
			   groups;
		words[1] = access.ip;
		words[2] = counters;
		if (groups & BIT(0))
			put_memory(&words[4], pmu, __ffs(counters), &access);
		return;
	}
	words[0x08 / 8] = access.ip + 3;
	words[0x90 / 8] = status_of(pmu, counters);
	put_memory(&words[0x98 / 8], pmu, __ffs(counters), &access);
	if (model_core()->format >= 2)
		words[0xb0 / 8] = access.ip;
}

static void reload(struct pmu *pmu, const struct pmu_ds *ds, unsigned int n)
{
	u64 period = -ds->reloads[n] & PMU_COUNTER_MASK;

	if (ds->reloads[n] & ~PMU_COUNTER_MASK)
		object(6, "reload value %u is wider than the counter", n);
	else if (period && period < max_t(u8, model_core()->least_period, 2))
		object(6, "a period of %llu is too short", period);
	pmu->now.counts[n] = ds->reloads[n] & PMU_COUNTER_MASK;
	*model_global_status() &= ~BIT_ULL(n);
}

void model_pebs_record(struct pmu *pmu, unsigned long counters,
		       const struct model_access *access)
{
	size_t size = record_size(groups_of(pmu, counters));
	struct pmu_ds *ds = find_ds(pmu);
	unsigned int n;

	/* No driver here can put its buffer into cpu_entry_area. */
	if (!ds || (model_profile->has_pti && !access->in_kernel)) {
		object(4, "the DS area is not mapped");
		return;
	}
	model_pebs_check_index(pmu);
	if (ds->index + size > ds->maximum)
		return;
	if (!is_resident(ds->index, size)) {
		object(4, "the buffer is not mapped");
		return;
	}
	put_record((u64 *)ds->index, pmu, counters, *access);
	atomic_inc(&nr_records);
	ds->index += size;
	pmu->index = ds->index;
	for_each_set_bit(n, &counters, PMU_MAX_COUNTERS)
		reload(pmu, ds, n);
	if (ds->index >= ds->threshold)
		model_pmi_raise(STATUS_PEBS_BIT);
}

void model_pebs_publish(void)
{
	debugfs_create_atomic_t("pebs_records", 0600, model_debugfs,
				&nr_records);
}
