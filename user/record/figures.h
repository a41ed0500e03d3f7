/* SPDX-License-Identifier: GPL-2.0 */
/* What a recording holds so far. No pointers: it is sent between processes. */
#ifndef RECORD_FIGURES_H
#define RECORD_FIGURES_H

#include <memsamp/model.h>

#define MAX_WARNINGS 8
#define MESSAGE_SIZE 512

struct figures {
	uint64_t seen;
	uint64_t windows;
	uint64_t totals; /* accesses, as threads have reported them */
	double weights; /* accesses, as the windows stand for them */
	struct mst_loss lost;
	uint64_t unseen_count;
	uint64_t unseen_ns;
	uint64_t file_bytes;
	int32_t write_error; /* an errno, or 0 */
	uint32_t nr_warnings;
	char warnings[MAX_WARNINGS][MESSAGE_SIZE];
};

void figures_add_window(struct figures *figures,
			const struct mst_window *window);
void figures_add_event(struct figures *figures, const struct mst_event *event);
/* False if it repeats an earlier warning, or there are too many. */
bool figures_add_warning(struct figures *figures, const char *text);

/* All accesses, seen or not; 0 if unknown. */
double figures_accesses(const struct figures *figures, bool is_final);

#endif
