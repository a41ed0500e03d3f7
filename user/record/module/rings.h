/* SPDX-License-Identifier: GPL-2.0 */
/* A session's rings, read as one stream in order of time. */
#ifndef MODULE_RINGS_H
#define MODULE_RINGS_H

#include "record/module/control.h"

struct rings;

struct module_record {
	const struct memsamp_record *head;
	const void *data; /* the source's, aligned to 8 bytes */
	size_t size;
	uint32_t cpu;
	struct ring *ring;
};

typedef void (*module_record_fn)(void *context,
				 const struct module_record *record);

struct rings *rings_map(int device, const struct module_session *session,
			struct source_reason *why);
void rings_unmap(struct rings *rings);

/*
 * Hands @take each record that ended by @until_ns, and then frees its room.
 * Returns false if a ring holds something that is no record.
 */
bool rings_read(struct rings *rings, uint64_t until_ns, module_record_fn take,
		void *context);

/*
 * The @size bytes at @position of the AUX area of @record's CPU, in one piece;
 * NULL if they cannot be there. They are freed with the record, as are all
 * before them.
 */
const uint8_t *rings_aux(const struct module_record *record, uint64_t position,
			 uint64_t size);

#endif
