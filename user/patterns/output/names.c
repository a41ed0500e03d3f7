// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "patterns/output/names.h"
#include "util/alloc.h"
#include "util/json_text.h"
#include "util/words.h"

#define NAME_SIZE 512
#define FUNCTION_WIDTH 40

const char *kernel_name(enum pattern_kernel kernel)
{
	static const char *const names[] = { "Gather", "Scatter", "GS",
					     "MultiGather", "MultiScatter" };

	return names[kernel];
}

const char *role_name(const struct pattern *pattern, size_t part)
{
	if (part && pattern->table)
		return "index";
	return pattern->parts[part].candidate->site->kind == MST_LOAD ?
		       "gather" :
		       "scatter";
}

static bool is_system_header(const char *file)
{
	return file &&
	       (strstr(file, "intrin.h") || strstr(file, "/include/c++/") ||
		!strncmp(file, "/usr/include/", strlen("/usr/include/")));
}

/* An intrinsic or a container's operator stands for the line that used it. */
static struct mst_frame own_frame(const struct mst_site *site)
{
	struct mst_frame frame = { site->function, site->file, site->line };

	for (uint32_t i = 0;
	     i < site->nr_callers && is_system_header(frame.file); i++)
		frame = site->callers[i];
	return frame;
}

char *candidate_name(const struct candidate *candidate,
		     const struct pattern_style *style)
{
	const struct mst_site *site = candidate->site;
	struct mst_frame frame = own_frame(site);
	char text[NAME_SIZE], *function;
	const char *comma = frame.function ? ", " : "";

	if (style->is_anonymous)
		return NULL;
	function = name_as_printable(frame.function ?: "");
	name_shorten(function, FUNCTION_WIDTH);
	if (frame.file && frame.line)
		snprintf(text, sizeof(text), "%s%s%s:%" PRIu32, function, comma,
			 basename(frame.file), frame.line);
	else if (candidate->module)
		snprintf(text, sizeof(text), "%s%s%s+0x%" PRIx64, function,
			 comma, basename(candidate->module), site->offset);
	else if (site->ip)
		snprintf(text, sizeof(text), "%s%s0x%" PRIx64, function, comma,
			 site->ip);
	else
		snprintf(text, sizeof(text), "%s%s[unknown]", function, comma);
	free(function);
	return name_as_printable(text);
}

char *pattern_name(const struct patterns *found, size_t number,
		   const struct pattern_style *style)
{
	char *name = candidate_name(found->all[number].parts->candidate, style);

	return name ?: xasprintf("pattern %zu", number + 1);
}

static json_t *frame_to_json(struct mst_frame frame)
{
	return json_pack("{so so so}", "function", text_or_null(frame.function),
			 "file", text_or_null(frame.file), "line",
			 frame.line ? json_integer(frame.line) : json_null());
}

static json_t *address_or_null(bool is_known, uint64_t address)
{
	return is_known ? json_sprintf("0x%" PRIx64, address) : json_null();
}

json_t *candidate_origin(const struct candidate *candidate,
			 const struct pattern_style *style)
{
	const struct mst_site *site = candidate->site;
	json_t *origin, *callers;

	if (style->is_anonymous)
		return json_null();
	origin = frame_to_json(
		(struct mst_frame){ site->function, site->file, site->line });
	callers = json_array();
	for (uint32_t i = 0; i < site->nr_callers; i++)
		json_array_append_new(callers, frame_to_json(site->callers[i]));
	json_object_update_new(
		origin,
		json_pack("{so so so so}", "callers", callers, "module",
			  text_or_null(candidate->module), "offset",
			  address_or_null(candidate->module, site->offset),
			  "ip", address_or_null(site->ip, site->ip)));
	return origin;
}
