// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "analysis/view.h"
#include "util/alloc.h"

const struct view *const all_views[] = {
	&summary_view,	    &functions_view, &lines_view,
	&instructions_view, &objects_view,   &metrics_view,
	&reuse_view,	    &footprint_view, &mrc_view,
	&time_view,	    &regions_view,   &paths_view,
	&pairs_view,	    &sharing_view,   &flow_view,
	&ranks_view,	    &advice_view,    NULL,
};

#define NR_VIEWS (ARRAY_SIZE(all_views) - 1)

view_set view_by_name(const char *name)
{
	for (size_t i = 0; i < NR_VIEWS; i++)
		if (strcmp(all_views[i]->name, name) == 0)
			return 1u << i;
	return 0;
}

view_set summed_views(void)
{
	view_set views = 0;

	for (size_t i = 0; i < NR_VIEWS; i++)
		views |= all_views[i]->show ? 1u << i : 0;
	return views;
}

bool view_is_named(const struct analysis_options *options,
		   const struct view *view)
{
	return options->named & view_by_name(view->name);
}

const char *setting_text(const struct analysis_options *options,
			 const struct setting *setting)
{
	for (size_t i = 0; i < SETTINGS_MAX; i++)
		if (options->settings[i].setting == setting)
			return options->settings[i].text;
	return NULL;
}
