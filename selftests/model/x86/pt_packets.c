// SPDX-License-Identifier: GPL-2.0
/* Which ptwrites are traced, and the packets that they give. */
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/sched/mm.h>

#include "pt.h"

/* Packets of up to 8 bytes, as little-endian numbers. */
#define PAD 0x00
#define HALF_PSB 0x8202820282028202
#define PSBEND 0x2302
#define OVF 0xf302
#define TRACE_STOP 0x8302
#define CBR 0x001e0302
#define TSC 0x19
#define PTW 0x1202
#define PTW_WIDE 0x2000
#define PTW_HAS_IP 0x8000
#define FUP 0x1d

#define PTI_USER_TABLE 0x1000

/* Bits 7:5 of a FUP. */
enum ip_form {
	IP_LOW_16 = 1,
	IP_LOW_32 = 2,
	IP_EXTENDED_48 = 3,
	IP_LOW_48 = 4,
	IP_WHOLE = 6,
};

MODEL_KNOB(pt_overflow, 0, "one packet in so many meets a full buffer");
MODEL_KNOB(pt_error, 0, "one packet in so many meets restricted memory");

static atomic_t nr_overflows;

static void emit(struct pt *pt, u64 bytes, unsigned int size)
{
	u64 count = FIELD_GET(RTIT_STATUS_BYTECNT, pt->now.status) + size;
	__le64 ordered = cpu_to_le64(bytes);

	if (!model_pt_is_running(pt))
		return;
	u64p_replace_bits(&pt->now.status,
			  count & FIELD_MAX(RTIT_STATUS_BYTECNT),
			  RTIT_STATUS_BYTECNT);
	model_pt_output(pt, &ordered, size);
}

static void maybe_pad(struct pt *pt)
{
	if (model_one_in(8))
		emit(pt, PAD, 1 + model_random(3));
}

static void emit_timing(struct pt *pt)
{
	if (pt->now.control & RTIT_CTL_TSC_EN)
		emit(pt, rdtsc() << 8 | TSC, 8);
	emit(pt, CBR, 4);
}

static void emit_psb(struct pt *pt)
{
	pt->now.status &= ~RTIT_STATUS_BYTECNT;
	pt->last_ip = 0;
	emit(pt, HALF_PSB, 8);
	emit(pt, HALF_PSB, 8);
	emit_timing(pt);
	maybe_pad(pt);
	emit(pt, PSBEND, 2);
}

static bool is_psb_due(const struct pt *pt)
{
	return FIELD_GET(RTIT_STATUS_BYTECNT, pt->now.status) >=
	       SZ_2K << FIELD_GET(RTIT_CTL_PSB_FREQ, pt->now.control);
}

/* Mostly the shortest that will do, but any other now and then. */
static enum ip_form choose_form(const struct pt *pt, u64 ip)
{
	u64 changed = pt->forgot_ip ? U64_MAX : ip ^ pt->last_ip;

	if (!(changed >> 16) && !model_one_in(8))
		return IP_LOW_16;
	if (!(changed >> 32) && !model_one_in(2))
		return IP_LOW_32;
	if (!(changed >> 48) && model_one_in(3))
		return IP_LOW_48;
	return !(ip >> 47) && model_one_in(2) ? IP_EXTENDED_48 : IP_WHOLE;
}

static void emit_fup(struct pt *pt, u64 ip)
{
	static const u8 sizes[] = { [IP_LOW_16] = 2,
				    [IP_LOW_32] = 4,
				    [IP_EXTENDED_48] = 6,
				    [IP_LOW_48] = 6,
				    [IP_WHOLE] = 8 };
	enum ip_form form = choose_form(pt, ip);

	emit(pt, form << 5 | FUP, 1);
	emit(pt, ip, sizes[form]);
	pt->last_ip = ip;
	pt->forgot_ip = false;
}

static void emit_ptw(struct pt *pt, u64 ip, u64 payload, unsigned int size)
{
	bool has_ip = pt->now.control & RTIT_CTL_FUP_ON_PTW;

	if (is_psb_due(pt))
		emit_psb(pt);
	maybe_pad(pt);
	emit(pt, PTW | (size == 8 ? PTW_WIDE : 0) | (has_ip ? PTW_HAS_IP : 0),
	     2);
	emit(pt, payload, size);
	maybe_pad(pt);
	if (has_ip)
		emit_fup(pt, ip);
}

void model_pt_overflow(struct pt *pt, unsigned int nr_packets)
{
	pt->nr_to_drop = nr_packets;
	atomic_inc(&nr_overflows);
}

static void end_overflow(struct pt *pt)
{
	pt->nr_to_drop = 0;
	pt->forgot_ip = true;
	emit(pt, OVF, 2);
}

void model_pt_begin_packets(struct pt *pt)
{
	if (pt->now.status & RTIT_STATUS_BYTECNT)
		emit_timing(pt);
	else
		emit_psb(pt);
}

void model_pt_end_packets(struct pt *pt)
{
	if (pt->nr_to_drop)
		end_overflow(pt);
}

/* Returns whether there is any range of that kind in @any. */
static bool is_in_range(const struct pt *pt, u64 config, u64 ip, bool *any)
{
	*any = false;
	for (unsigned int n = 0; n < PT_MAX_RANGES; n++) {
		if (PT_RANGE_CONFIG(pt->now.control, n) != config)
			continue;
		*any = true;
		if (ip >= pt->now.ranges[2 * n] &&
		    ip <= pt->now.ranges[2 * n + 1])
			return true;
	}
	return false;
}

static bool is_context_enabled(const struct pt *pt)
{
	u64 cr3 = __pa(current->active_mm->pgd) |
		  (model_profile->has_pti ? PTI_USER_TABLE : 0);

	return pt->now.control & RTIT_CTL_USR &&
	       (!(pt->now.control & RTIT_CTL_CR3EN) ||
		pt->now.cr3_match == cr3);
}

static void trace(struct pt *pt, u64 ip, u64 payload, unsigned int size)
{
	bool is_chancy = !model_is_checking();

	if (is_chancy && model_one_in(READ_ONCE(pt_error))) {
		pt->now.status |= RTIT_STATUS_ERROR;
		return;
	}
	if (is_chancy && !pt->nr_to_drop &&
	    model_one_in(READ_ONCE(pt_overflow)))
		model_pt_overflow(pt, 1 + model_random(8));
	if (!pt->nr_to_drop)
		emit_ptw(pt, ip, payload, size);
	else if (!--pt->nr_to_drop)
		end_overflow(pt);
}

bool model_pt_ptwrite(unsigned long ip, u64 payload, unsigned int size)
{
	struct pt *pt = model_pt();
	bool any;

	if (!model_profile->has_ptwrite)
		return false;
	if (!model_pt_is_running(pt) || !is_context_enabled(pt))
		return true;
	if (is_in_range(pt, PT_RANGE_STOPS, ip, &any)) {
		emit(pt, TRACE_STOP, 2);
		model_pt_flush(pt);
		pt->now.status |= RTIT_STATUS_STOPPED;
	} else if (pt->now.control & RTIT_CTL_PTW_EN) {
		if (is_in_range(pt, PT_RANGE_FILTERS, ip, &any) || !any)
			trace(pt, ip, payload, size);
	}
	return true;
}

void model_pt_publish(void)
{
	debugfs_create_atomic_t("pt_overflows", 0600, model_debugfs,
				&nr_overflows);
}
