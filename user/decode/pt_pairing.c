// SPDX-License-Identifier: GPL-2.0
#include "decode/pt_pairing.h"

void ptw_pair_gap(void *pairing)
{
	struct ptw_pairing *self = pairing;

	self->halves += self->has_base;
	self->has_base = false;
	self->gap(self->context);
}

static void report_access(struct ptw_pairing *self, const struct ptw_site *site,
			  const struct ptw_packet *packet)
{
	struct ptw_access access = {
		.site = site->site,
		.implied_loads = site->implied_loads,
		.addr = (self->has_base ? self->base : 0) +
			packet->payload * site->scale + site->displacement,
		.tsc = packet->tsc,
	};

	if (site->wraps_at_32)
		access.addr &= UINT32_MAX;
	self->has_base = false;
	self->access(self->context, &access);
}

static void report_string(struct ptw_pairing *self, const struct ptw_site *site,
			  const struct ptw_packet *packet)
{
	struct ptw_access access = { .site = site->site,
				     .addr = packet->payload,
				     .tsc = packet->tsc };
	uint64_t count = self->base;

	self->has_base = false;
	if (count > self->elements_left) {
		self->long_strings++;
		return;
	}
	self->elements_left -= count;
	for (; count; count--, access.addr += site->element_size)
		self->access(self->context, &access);
}

void ptw_pair_packet(void *pairing, const struct ptw_packet *packet)
{
	struct ptw_pairing *self = pairing;
	struct ptw_site site;

	if (!self->lookup(self->context, packet->ip, &site)) {
		self->unknown++;
		ptw_pair_gap(self);
		return;
	}
	/* A signal handler, for one, can come between the two. */
	if (self->has_base &&
	    (site.role != PTW_SECOND || site.site != self->base_site))
		ptw_pair_gap(self);

	if (site.role == PTW_FIRST) {
		self->has_base = true;
		self->base_site = site.site;
		self->base = packet->payload;
	} else if (site.role == PTW_SECOND && !self->has_base) {
		self->halves++;
		ptw_pair_gap(self);
	} else if (site.role == PTW_SECOND && site.element_size) {
		report_string(self, &site, packet);
	} else {
		report_access(self, &site, packet);
	}
}
