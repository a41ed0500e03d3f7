// SPDX-License-Identifier: GPL-2.0
/*
 * Each host's clock counts from its own boot, so recordings are lined up by the
 * time of day at which they began. One that lacks it begins with the earliest.
 */
#include <sys/param.h>

#include "merge/heading.h"
#include "util/texts.h"

static void agree_on(const char **text, const char *other, const char *mixed)
{
	if (!texts_equal(*text, other))
		*text = mixed;
}

static void add_info(struct mst_info *heading, const struct mst_info *info)
{
	bool has_model = texts_equal(heading->mode, MST_MODE_MODEL) ||
			 texts_equal(info->mode, MST_MODE_MODEL);
	uint32_t holds =
		(heading->capabilities | info->capabilities) & MST_HOLDS_SUMS;

	agree_on(&heading->source, info->source, "several sources");
	agree_on(&heading->mode, info->mode, has_model ? MST_MODE_MODEL : NULL);
	agree_on(&heading->host, info->host, NULL);
	agree_on(&heading->command, info->command, "several commands");
	agree_on(&heading->guard, info->guard,
		 "not the same in all recordings");
	heading->capabilities &= info->capabilities;
	heading->capabilities |= holds | MST_HOLDS_RECORDINGS;
	heading->ratio = heading->ratio == info->ratio ? info->ratio : 0;
	heading->window = heading->window == info->window ? info->window : 0;
	heading->seed = heading->seed == info->seed ? info->seed : 0;
	if (info->start_unix_ns &&
	    (!heading->start_unix_ns ||
	     info->start_unix_ns < heading->start_unix_ns))
		heading->start_unix_ns = info->start_unix_ns;
}

static uint64_t delay_of(const struct mst_info *heading,
			 const struct mst_info *info)
{
	return info->start_unix_ns ?
		       info->start_unix_ns - heading->start_unix_ns :
		       0;
}

struct mst_info heading_of(const struct mst_info *infos, size_t count)
{
	struct mst_info heading = infos[0];

	for (size_t i = 0; i < count; i++)
		add_info(&heading, &infos[i]);
	/* The clock that is furthest ahead, so that no time falls below 0. */
	heading.start_ns = 0;
	for (size_t i = 0; i < count; i++) {
		uint64_t delay = delay_of(&heading, &infos[i]);

		if (infos[i].start_ns > delay)
			heading.start_ns = MAX(heading.start_ns,
					       infos[i].start_ns - delay);
	}
	return heading;
}

uint64_t heading_shift(const struct mst_info *heading,
		       const struct mst_info *info)
{
	return heading->start_ns + delay_of(heading, info) - info->start_ns;
}
