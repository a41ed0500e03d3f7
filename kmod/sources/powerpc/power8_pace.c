// SPDX-License-Identifier: GPL-2.0
#include <linux/ktime.h>
#include <linux/math64.h>

#include "power8_pace.h"
#include "power8_pmu.h"
#include "source.h"

#define SAMPLES_PER_REVIEW 64
/* Each sample is an interrupt, and nothing else limits them. */
#define LEAST_INTERVAL_NS (20 * NSEC_PER_USEC)
#define FRACTION_BITS 8

static void review(struct power8_pace *pace)
{
	u64 now = ktime_get_mono_fast_ns();
	u64 interval_ns = (now - pace->reviewed_ns) / SAMPLES_PER_REVIEW;

	if (interval_ns < LEAST_INTERVAL_NS)
		pace->least_period =
			clamp_t(u64, 2 * pace->marked / pace->samples,
				2ULL * pace->least_period, POWER8_MAX_PERIOD);
	else if (interval_ns > 4 * LEAST_INTERVAL_NS)
		pace->least_period /= 2;
	pace->reviewed_ns = now;

	pace->marked /= 2;
	pace->accesses /= 2;
	pace->samples /= 2;
	pace->points /= 2;
}

void power8_pace_sample(struct power8_pace *pace, u32 period, bool is_point)
{
	pace->marked += period;
	pace->points += is_point;
	if (++pace->samples == 2 * SAMPLES_PER_REVIEW)
		review(pace);
}

u32 power8_pace_draw(const struct power8_pace *pace, struct memsamp_cpu *cpu)
{
	u64 ratio = READ_ONCE(cpu->session->settings.ratio);
	u64 mean = 0;

	/* Until more is known, the next marked event is the next sample. */
	if (pace->marked && pace->accesses) {
		mean = (ratio << FRACTION_BITS) * (pace->points + 1) /
		       (pace->samples + 1);
		mean = mul_u64_u64_div_u64(mean,
					   min(pace->marked, pace->accesses),
					   pace->accesses);
	}
	mean = max(mean, (u64)pace->least_period << FRACTION_BITS);
	return clamp_t(u64,
		       DIV_ROUND_CLOSEST_ULL(memsamp_vary(cpu, mean),
					     BIT(FRACTION_BITS)),
		       1, POWER8_MAX_PERIOD);
}
