/* SPDX-License-Identifier: GPL-2.0 */
/* Counts a sample's accesses by site and object, so views need not see each. */
#ifndef ANALYSIS_CONTACTS_H
#define ANALYSIS_CONTACTS_H

#include "analysis/fields.h"

struct contact {
	uint32_t site;
	uint32_t object;
	uint32_t field;
	uint32_t count; /* in the last sample, like the next */
	uint64_t bytes; /* 0 if sizes are not known */
	uint32_t size; /* the site's */
	enum mst_kind kind;
	double weight; /* over all samples */
};

struct contacts {
	const struct context *context;
	struct fields fields;

	struct contact *all;
	size_t count;
	size_t capacity;
	uint32_t *recent; /* the indices of those in the last sample */
	uint32_t nr_recent;

	struct map ids;
	struct contact_cache *cache;
};

struct contacts *contacts_new(const struct context *context);
void contacts_add(struct contacts *contacts, const struct sample *sample);
/* @contacts may be NULL. */
void contacts_free(struct contacts *contacts);

#endif
