/* SPDX-License-Identifier: GPL-2.0 */
/* The module's netlink commands. Each returns false with @why set on failure. */
#ifndef MODULE_CONTROL_H
#define MODULE_CONTROL_H

#include <linux/memsamp.h>

#include "record/source.h"

#define MODULE_ABSENT "memsamp.ko is not loaded; as root, modprobe or insmod it"
#define NR_MODULE_SOURCES (MEMSAMP_SOURCE_POWER8 + 1)

struct control;

struct source_offer {
	bool is_usable;
	struct source_reason reason;
	uint32_t events; /* a bit for each enum memsamp_event */
	uint32_t max_window;
};

struct module_capabilities {
	bool is_model;
	struct source_offer sources[NR_MODULE_SOURCES];
};

/* Zero leaves a value to the module. */
struct module_settings {
	enum memsamp_event event;
	uint32_t min_latency;
	uint32_t window;
	uint32_t ratio; /* N, for one in N */
	uint32_t budget; /* millionths */
	uint64_t seed;
	uint32_t ring_size;
	uint32_t aux_size;
};

struct module_session {
	uint32_t id;
	bool is_stopped;
	struct module_settings settings;
	uint64_t counts[MEMSAMP_COUNT_MAX + 1];
	uint32_t *cpus; /* those with a ring, which only control_start() sets */
	size_t nr_cpus;
};

struct control *control_open(struct source_reason *why);
void control_close(struct control *control);

bool control_get_capabilities(struct control *control,
			      struct module_capabilities *capabilities,
			      struct source_reason *why);

/*
 * Starts a session that belongs to @device, with session->settings, and fills
 * in the rest of @session. The caller frees session->cpus.
 */
bool control_start(struct control *control, int device,
		   enum memsamp_source_id source,
		   const struct source_request *request,
		   struct module_session *session, struct source_reason *why);
/* Updates the counts. @command is MEMSAMP_CMD_GET or MEMSAMP_CMD_STOP. */
bool control_ask(struct control *control, enum memsamp_command command,
		 struct module_session *session, struct source_reason *why);
/* Sets the ratio and the budget. */
bool control_set_pace(struct control *control, int device,
		      const struct module_settings *settings,
		      struct source_reason *why);
bool control_set_guards(struct control *control, int device,
			const struct memsamp_guard *guards, size_t count,
			struct source_reason *why);

#endif
