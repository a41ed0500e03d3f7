// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdio.h>
#include <sys/param.h>

#include "foreign/perf/feature.h"
#include "util/alloc.h"

#define BUILD_ID_HAS_SIZE (1U << 15)
#define BUILD_IDS_MAX 65536

static const char *take_string(struct perf_cursor *cursor)
{
	return perf_take_text(cursor, perf_take_u32(cursor));
}

void perf_copy_printable(char *to, size_t size, const char *text)
{
	snprintf(to, size, "%s", text);
	for (; *to; to++)
		*to = iscntrl((unsigned char)*to) ? '?' : *to;
}

static bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

static void parse_pmus(struct perf_header *header, struct perf_cursor *cursor)
{
	static const struct {
		const char *prefix;
		enum perf_pmu pmu;
	} known[] = {
		{ "cpu_", PERF_PMU_CORE },
		{ "ibs_op", PERF_PMU_IBS_OP },
		{ "intel_pt", PERF_PMU_PT },
		{ "arm_spe", PERF_PMU_SPE },
	};

	for (uint32_t n = perf_take_u32(cursor); n && !cursor->overrun; n--) {
		uint32_t type = perf_take_u32(cursor);
		const char *name = take_string(cursor);

		for (size_t i = 0; i < ARRAY_SIZE(known); i++)
			if (starts_with(name, known[i].prefix))
				map_put(&header->pmus, type, known[i].pmu);
	}
}

static void parse_event_names(struct perf_header *header,
			      struct perf_cursor *cursor)
{
	uint32_t count = perf_take_u32(cursor);
	uint32_t attr_size = perf_take_u32(cursor);

	for (size_t i = 0; i < count && i < header->nr_events; i++) {
		struct perf_file_event *event = &header->events[i];
		const char *name;
		uint32_t nr_ids;

		perf_take(cursor, 1, attr_size);
		nr_ids = perf_take_u32(cursor);
		name = take_string(cursor);
		perf_take(cursor, nr_ids, sizeof(uint64_t));
		if (*name)
			perf_copy_printable(event->name, sizeof(event->name),
					    name);
	}
}

static void parse_command(struct foreign *in, struct perf_cursor *cursor)
{
	char command[4096] = "";
	size_t length = 0;

	for (uint32_t n = perf_take_u32(cursor);
	     n && !cursor->overrun && length < sizeof(command); n--)
		length += snprintf(command + length, sizeof(command) - length,
				   "%s%s", length ? " " : "",
				   take_string(cursor));
	if (length && !in->info.command)
		in->info.command = foreign_keep(in, command);
}

void perf_feature_add_build_id(struct perf_header *header,
			       struct perf_cursor *cursor)
{
	struct perf_build_id id = { .size = PERF_BUILD_ID_MAX };
	size_t before = cursor->left;
	const uint8_t *bytes;
	uint16_t misc, size;
	const char *path;

	perf_take_u32(cursor);
	misc = perf_take_u16(cursor);
	size = perf_take_u16(cursor);
	perf_take_u32(cursor);
	bytes = perf_take(cursor, 1, PERF_BUILD_ID_MAX + 4);
	path = perf_take_text(cursor, size - (before - cursor->left));
	if (cursor->overrun || header->nr_build_ids == BUILD_IDS_MAX)
		return;
	if (misc & BUILD_ID_HAS_SIZE)
		id.size = MIN(bytes[PERF_BUILD_ID_MAX], PERF_BUILD_ID_MAX);
	memcpy(id.bytes, bytes, id.size);
	id.path = xstrdup(path);
	header->build_ids =
		xgrow(header->build_ids, &header->build_ids_capacity,
		      header->nr_build_ids + 1, sizeof(id));
	header->build_ids[header->nr_build_ids++] = id;
}

const struct perf_build_id *
perf_feature_build_id(const struct perf_header *header, const char *path)
{
	for (size_t i = 0; i < header->nr_build_ids; i++)
		if (!strcmp(header->build_ids[i].path, path))
			return &header->build_ids[i];
	return NULL;
}

void perf_feature_parse(struct foreign *in, struct perf_header *header,
			uint64_t feature, struct perf_cursor *cursor)
{
	switch (feature) {
	case PERF_FEATURE_BUILD_IDS:
		while (cursor->left && !cursor->overrun)
			perf_feature_add_build_id(header, cursor);
		break;
	case PERF_FEATURE_HOST:
		if (!in->info.host)
			in->info.host = foreign_keep(in, take_string(cursor));
		break;
	case PERF_FEATURE_CPU_ID:
		header->is_intel =
			starts_with(take_string(cursor), "GenuineIntel");
		break;
	case PERF_FEATURE_COMMAND:
		parse_command(in, cursor);
		break;
	case PERF_FEATURE_EVENT_NAMES:
		parse_event_names(header, cursor);
		break;
	case PERF_FEATURE_PMUS:
		parse_pmus(header, cursor);
		break;
	}
}
