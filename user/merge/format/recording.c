// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "merge/format/recording.h"

#define M(name, member) MEMBER(name, struct recording_mark, member, KEEP)

static const struct member members[] = {
	M("end", is_end),
	M("complete", is_complete),
	M(COLUMN_SITE, first_site),
	M("source", info.source),
	M("mode", info.mode),
	M("host", info.host),
	M("command", info.command),
	M("guard", info.guard),
	M("capabilities", info.capabilities),
	M("ratio", info.ratio),
	M("window", info.window),
	M("seed", info.seed),
	M("started_at", info.start_ns),
	M("start_unix_ns", info.start_unix_ns),
};

static const struct schema schema =
	SCHEMA_OF("merge.recording", struct recording_mark, members);

struct mst_table recording_mark_write(const struct recording_mark *mark)
{
	return schema_write(&schema, mark, 1);
}

bool recording_mark_read(const struct mst_table *table,
			 struct recording_mark *mark)
{
	struct recording_mark *rows;

	if (!schema_fits(&schema, table))
		return false;
	rows = schema_read(&schema, table);
	*mark = *rows;
	free(rows);
	return true;
}

void info_keep_texts(struct mst_info *info, struct map *texts)
{
	struct recording_mark mark = { .info = *info };

	schema_keep_texts(&schema, &mark, texts);
	*info = mark.info;
}
