// SPDX-License-Identifier: GPL-2.0
#include "trace/copy.h"

static int copy_definitions(struct copy *copy)
{
	const struct mst_reader *reader = copy->reader;
	struct id_counts *done = &copy->copied;
	const struct mst_code_block *block;
	const struct mst_module *module;
	const struct mst_site *site;
	int error = 0;

	for (; !error && (module = mst_get_module(reader, done->modules));
	     done->modules++)
		error = mst_writer_add_module(copy->writer, module);
	for (; !error && (site = mst_get_site(reader, done->sites));
	     done->sites++)
		error = mst_writer_add_site(copy->writer, site);
	for (;
	     !error && (block = mst_get_code_block(reader, done->code_blocks));
	     done->code_blocks++)
		error = mst_writer_add_code_block(copy->writer, block);
	return error;
}

int copy_record(struct copy *copy, const struct mst_record *record)
{
	int error = copy_definitions(copy);

	if (error)
		return error;
	switch (record->type) {
	case MST_RECORD_WINDOW:
		return mst_writer_add_window(copy->writer, record->window);
	case MST_RECORD_HASHED:
		return mst_writer_add_hashed(copy->writer, record->hashed);
	case MST_RECORD_EVENT:
		return mst_writer_add_event(copy->writer, record->event);
	default:
		return mst_writer_add_table(copy->writer, record->table);
	}
}
