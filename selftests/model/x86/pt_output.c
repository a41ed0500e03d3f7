// SPDX-License-Identifier: GPL-2.0
/* Takes the bytes of a trace through the ToPA tables into memory. */
#include <linux/io.h>
#include <linux/jhash.h>
#include <linux/mm.h>

#include "pmi.h"
#include "pt.h"

#define ENTRY_BITS                                                             \
	(PT_ENTRY_END | PT_ENTRY_INT | PT_ENTRY_STOP | PT_ENTRY_SIZE |         \
	 PT_ENTRY_ADDRESS)
#define MOST_HELD 64

static bool fail(struct pt *pt, const char *flaw)
{
	pt->now.status |= RTIT_STATUS_ERROR;
	pt_object(6, "%s: table %#llx, entry %u", flaw, pt->table, pt->index);
	return false;
}

/* Real hardware would go ahead, and that is the harm. */
static void *reach(struct pt *pt, u64 address)
{
	unsigned long pfn = PHYS_PFN(address);

	if (pfn_valid(pfn) && page_count(pfn_to_page(pfn)))
		return phys_to_virt(address);
	pt->now.status |= RTIT_STATUS_ERROR;
	pt_object(11, "%#llx is not allocated memory", address);
	return NULL;
}

static u32 hash_table(const struct pt *pt)
{
	return jhash2(phys_to_virt(pt->table), PAGE_SIZE / sizeof(u32), 0);
}

static bool enter_table(struct pt *pt)
{
	if (offset_in_page(pt->table))
		return fail(pt, "a table is misaligned");
	if (!reach(pt, pt->table))
		return false;
	pt->table_hash = hash_table(pt);
	return true;
}

static void leave_table(struct pt *pt)
{
	if (pt->table_hash != hash_table(pt))
		pt_object(8, "a table is edited while the CPU may cache it");
}

static u64 region_size(u64 entry)
{
	return PAGE_SIZE << FIELD_GET(PT_ENTRY_SIZE, entry);
}

static bool read_entry(struct pt *pt)
{
	const u64 *entry = reach(pt, pt->table + pt->index * sizeof(*entry));

	if (!entry)
		return false;
	pt->entry = *entry;
	if (pt->entry & ~ENTRY_BITS)
		return fail(pt, "reserved bits are set");
	if (!model_pt_features.has_multi_entry && pt->index &&
	    pt->entry != (pt->table | PT_ENTRY_END))
		return fail(pt, "this CPU takes one region, and a link to it");
	if (!(pt->entry & PT_ENTRY_END))
		return IS_ALIGNED(pt->entry & PT_ENTRY_ADDRESS,
				  region_size(pt->entry)) ||
		       fail(pt, "a region is misaligned");
	if (pt->entry & (PT_ENTRY_INT | PT_ENTRY_STOP))
		return fail(pt, "END comes with INT or STOP");
	return pt->index || fail(pt, "END comes first");
}

static bool find_region(struct pt *pt)
{
	if (!read_entry(pt))
		return false;
	if (!(pt->entry & PT_ENTRY_END))
		return true;
	leave_table(pt);
	pt->table = pt->entry & PT_ENTRY_ADDRESS;
	pt->index = 0;
	return enter_table(pt) && read_entry(pt);
}

static void leave_full_region(struct pt *pt)
{
	if (pt->entry & PT_ENTRY_INT)
		model_pmi_raise(PT_PMI_BIT);
	if (pt->entry & PT_ENTRY_STOP) {
		pt->now.status |= RTIT_STATUS_STOPPED;
		return;
	}
	pt->index++;
	pt->offset = 0;
	find_region(pt);
}

void model_pt_flush(struct pt *pt)
{
	unsigned int done = 0;

	while (done < pt->nr_held && model_pt_is_running(pt)) {
		u64 address = (pt->entry & PT_ENTRY_ADDRESS) + pt->offset;
		unsigned int size = min_t(u64, pt->nr_held - done,
					  PAGE_SIZE - offset_in_page(address));
		void *memory = reach(pt, address);

		if (!memory)
			break;
		memcpy(memory, pt->held + done, size);
		done += size;
		pt->offset += size;
		if (pt->offset == region_size(pt->entry))
			leave_full_region(pt);
	}
	pt->nr_held = 0;
}

void model_pt_output(struct pt *pt, const void *bytes, unsigned int size)
{
	if (pt->nr_held > MOST_HELD)
		model_pt_flush(pt);
	memcpy(pt->held + pt->nr_held, bytes, size);
	pt->nr_held += size;
}

void model_pt_begin_output(struct pt *pt)
{
	pt->table = pt->now.base;
	pt->index = FIELD_GET(PT_POINTER_INDEX, pt->now.pointer);
	pt->offset = FIELD_GET(PT_POINTER_OFFSET, pt->now.pointer);
	pt->nr_held = 0;
	if (pt->now.status & PT_HALTED)
		pt_object(7, "tracing is enabled with Error or Stopped set");
	else if (enter_table(pt) && find_region(pt) &&
		 pt->offset >= region_size(pt->entry))
		fail(pt, "the offset lies beyond the region");
}

void model_pt_end_output(struct pt *pt)
{
	model_pt_flush(pt);
	if (model_pt_is_running(pt) && reach(pt, pt->table))
		leave_table(pt);
	pt->now.base = pt->table;
	pt->now.pointer = PT_POINTER_ONES |
			  FIELD_PREP(PT_POINTER_INDEX, pt->index) |
			  FIELD_PREP(PT_POINTER_OFFSET, pt->offset);
}
