// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "msctl/commands.h"
#include "msctl/outcome.h"
#include "record/source.h"
#include "util/words.h"

const char *short_path(const char *path)
{
	char here[PATH_MAX];
	size_t length;

	if (!getcwd(here, sizeof(here)))
		return path;
	length = strlen(here);
	if (strncmp(path, here, length) != 0 || path[length] != '/')
		return path;
	return path + length + 1;
}

double actual_ratio(const struct session_state *state)
{
	double all = state->event == EVENT_ACCESSES ?
			     figures_accesses(&state->figures,
					      state->end != END_NONE) :
			     (double)state->events;
	double known = (double)(state->figures.seen + state->implied);

	return all > 0 ? fmin(known / all, 1) : 0;
}

static const char *name_samples(const struct session_state *state)
{
	bool is_one = state->figures.seen == 1;

	if (state->event == EVENT_PAGE_FAULTS)
		return is_one ? "page fault" : "page faults";
	return is_one ? "access" : "accesses";
}

void tell_warnings(const struct session_state *state, const char *prefix,
		   uint32_t first)
{
	for (uint32_t i = first; i < state->figures.nr_warnings; i++)
		message("%swarning: %s", prefix, state->figures.warnings[i]);
}

bool tell_outcome(const struct session_state *state, const char *prefix,
		  const char *suffix)
{
	const struct figures *figures = &state->figures;
	const char *file = short_path(state->file);
	char ratio[80] = "", remark[96] = "";

	if (state->end == END_KILLED) {
		message("%sthe collector was killed, and the target left to run; %s opens up to its last chunk",
			prefix, file);
		return false;
	}
	if (figures->write_error) {
		message("%scannot write %s: %s; the recording ended there, not the target. Make room, or lower --ratio",
			prefix, file, strerror(figures->write_error));
		return false;
	}
	if (figures->unseen_count)
		strcpy(ratio, " (some code ran unseen)");
	else if (actual_ratio(state))
		snprintf(ratio, sizeof(ratio), " (%s)",
			 actual_ratio(state) == 1 ?
				 "all" :
				 words_ratio(actual_ratio(state)).text);
	if (figures->lost.records)
		snprintf(remark, sizeof(remark), ", %s lost",
			 words_count(figures->lost.records).text);
	else if (figures->lost.windows)
		snprintf(remark, sizeof(remark), ", %s window%s held back",
			 words_count(figures->lost.windows).text,
			 figures->lost.windows == 1 ? "" : "s");
	else if (!figures->seen && !figures->nr_warnings && state->ratio &&
		 state->ratio < 1)
		strcpy(remark, " (try a longer run or a higher --ratio)");
	else if (!figures->seen && !figures->nr_warnings &&
		 !strcmp(state->mode, "timed"))
		strcpy(remark, " (try a longer run or --mode counted)");
	message("%swrote %s %s%s to %s, %s%s%s%s", prefix,
		words_count(figures->seen).text, name_samples(state), ratio,
		file, words_bytes(figures->file_bytes).text, remark,
		*suffix ? "; " : "", suffix);
	return true;
}

bool tell_session_end(const struct session_state *state)
{
	static const char *const reasons[NR_ENDS] = {
		[END_SIZE] = "ended by --max-size",
		[END_DURATION] = "ended by --duration",
		[END_SIGNAL] = "ended by a signal",
		[END_TARGET] = "ended with its target",
	};
	const char *reason = reasons[state->end];
	char prefix[32];

	snprintf(prefix, sizeof(prefix), "session %d: ", state->id);
	tell_warnings(state, prefix, 0);
	return tell_outcome(state, prefix, reason ? reason : "");
}
