// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/flows.h"
#include "analysis/places.h"
#include "util/alloc.h"

static uint32_t find_flow(struct flows *flows, const struct contact *contact)
{
	struct rank rank = rank_of_site(flows->context, contact->site);
	uint64_t key = function_key(rank.site, rank.module) + contact->object;
	uint64_t found = map_get(&flows->ids, key);

	if (found)
		return found - 1;
	flows->all = xgrow(flows->all, &flows->capacity, flows->count + 1,
			   sizeof(*flows->all));
	flows->all[flows->count] = (struct flow){ .object = contact->object,
						  .site = contact->site,
						  .first = UINT64_MAX };
	map_put(&flows->ids, key, ++flows->count);
	return flows->count - 1;
}

static void halve(struct traffic *traffic)
{
	uint32_t active = traffic->active;

	traffic->active = 0;
	for (unsigned int i = 0; active && i < FLOW_INTERVALS; i++) {
		double bytes = traffic->timeline[i];

		traffic->timeline[i] = 0;
		traffic->timeline[i / 2] += bytes;
		traffic->active |= (active >> i & 1) << i / 2;
	}
}

static uint64_t advance(struct flows *flows, const struct sample *sample)
{
	const struct mst_window *window = sample->window;
	uint64_t position = flows->seen;

	if (!flows->seen) {
		flows->has_clock = window->start_ns || window->end_ns;
		flows->origin_ns =
			mst_get_info(flows->context->trace)->start_ns ?:
				window->start_ns;
	}
	if (flows->has_clock)
		position = window->start_ns -
			   MIN(window->start_ns, flows->origin_ns);
	flows->seen += sample->count;
	flows->last = MAX(flows->last, position);
	for (; position >> flows->shift >= FLOW_INTERVALS; flows->shift++)
		for (size_t i = 0; i < flows->count; i++) {
			halve(&flows->all[i].by_kind[MST_LOAD]);
			halve(&flows->all[i].by_kind[MST_STORE]);
		}
	return position;
}

static void close_sample(struct traffic *traffic, const struct sample *sample,
			 unsigned int interval)
{
	double bytes = (double)traffic->in_sample * sample->weight;

	traffic->seen_bytes += traffic->in_sample;
	traffic->in_sample = 0;
	traffic->bytes += bytes;
	traffic->variance += sample->unsampled * bytes * bytes;
	traffic->timeline[interval] += bytes;
	traffic->active |= 1u << interval;
}

void flows_add(struct flows *flows, const struct sample *sample)
{
	const struct contacts *contacts = flows->context->contacts;
	uint64_t position = advance(flows, sample);

	flows->flow_of = xgrow(flows->flow_of, &flows->contact_capacity,
			       contacts->count, sizeof(*flows->flow_of));
	for (size_t i = flows->nr_contacts; i < contacts->count; i++)
		flows->flow_of[i] = find_flow(flows, &contacts->all[i]);
	flows->nr_contacts = contacts->count;
	for (uint32_t i = 0; i < contacts->nr_recent; i++) {
		uint32_t id = contacts->recent[i];
		const struct contact *contact = &contacts->all[id];
		struct traffic *traffic =
			&flows->all[flows->flow_of[id]].by_kind[contact->kind];

		traffic->seen += contact->count;
		traffic->in_sample += contact->bytes;
		traffic->lacks_sizes |= !contact->bytes;
	}
	for (uint32_t i = 0; i < contacts->nr_recent; i++) {
		uint32_t id = contacts->recent[i];
		struct flow *flow = &flows->all[flows->flow_of[id]];

		flow->first = MIN(flow->first, position);
		flow->last = MAX(flow->last, position);
		close_sample(&flow->by_kind[contacts->all[id].kind], sample,
			     position >> flows->shift);
	}
}

void flows_free(struct flows *flows)
{
	free(flows->flow_of);
	map_clear(&flows->ids);
	free(flows->all);
}
