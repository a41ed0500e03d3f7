/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What tells the module's sources apart. Each fills its struct source with the
 * calls at the end, which do all the rest.
 */
#ifndef MODULE_DRIVER_H
#define MODULE_DRIVER_H

#include "record/module/control.h"
#include "record/module/rings.h"
#include "record/perf/sideband.h"

/* Where a driver learns of the target, and puts what it has decoded. */
struct module_feed {
	const struct source_request *request;
	struct sink *sink;
	struct sideband *sideband; /* advanced to the end of the record */
};

struct module_driver {
	enum memsamp_source_id id;
	/*
	 * It takes the PMU, for which a test build of the module has a model.
	 * Otherwise perf may count the target's accesses.
	 */
	bool is_hardware;
	bool sees_registers; /* which needs CAP_SYS_PTRACE */
	/* It keeps to a budget: that is what falls as the file grows. */
	bool has_budget;

	/*
	 * @settings come with the request's event, latency, window, ratio,
	 * budget and seed, and zeros for the module's defaults. Without --ratio
	 * the ratio is a dense one to start from, and doubles as the file grows.
	 */
	void (*configure)(const struct source_request *request,
			  struct module_settings *settings);
	/*
	 * Optional, where the module sets no limit to the overhead: the N of the
	 * densest ratio at which the target does more work than the hardware.
	 */
	uint32_t (*densest_ratio)(const struct module_settings *settings);
	/* @feed lasts until close(). These run on one thread. */
	void *(*open)(const struct module_feed *feed);
	/* Windows that were held back or lost are already accounted for. */
	void (*decode)(void *decoder, const struct module_record *record);
	void (*close)(void *decoder);
	/*
	 * Optional, for code that does not run where its symbols say: stands in
	 * for sideband_function_ranges() when the module is given its guards.
	 */
	size_t (*find_guards)(void *decoder, uint32_t pid,
			      struct address_range **ranges);
};

/* All of a window's head that @record tells: not its space or its accesses. */
struct mst_window module_window_of(const struct module_record *record);

bool module_probe(const struct module_driver *driver,
		  struct source_reason *why);
/* Checks the event, the window's length, and the rights to the target. */
bool module_honours(const struct module_driver *driver,
		    const struct source_request *request,
		    struct source_reason *why);
/* For hardware sources: marks a trace that is recorded on a model. */
void module_describe(const struct source_request *request,
		     struct mst_info *info);
struct source_run *module_start(const struct module_driver *driver,
				const struct source_request *request,
				struct sink *sink, int done_fd,
				struct source_reason *why);
void module_stop(struct source_run *run);

#endif
