// SPDX-License-Identifier: GPL-2.0
#include <errno.h>

#include "trace/catalogue.h"
#include "trace/records.h"

/* Gives the next id of @table to a copy of @value. */
static int define(struct catalogue *catalogue, const void ***table,
		  uint32_t *count, const void *value, size_t size)
{
	size_t id = *count;
	void *copy;

	if (id >= IDS_MAX)
		return -EBADMSG;
	/* It is full at each power of two. The old one stays for snapshots. */
	if (!(id & (id - 1))) {
		const void **larger = pool_alloc(
			&catalogue->memory, (2 * id ?: 1) * sizeof(void *));

		if (!larger)
			return -ENOMEM;
		if (id)
			memcpy(larger, *table, id * sizeof(void *));
		*table = larger;
	}
	copy = pool_alloc(&catalogue->memory, size);
	if (!copy)
		return -ENOMEM;
	(*table)[(*count)++] = memcpy(copy, value, size);
	return 0;
}

int catalogue_add_module(struct catalogue *catalogue,
			 const struct mst_module *module)
{
	struct mst_snapshot *known = &catalogue->known;

	return define(catalogue, &known->modules, &known->defined.modules,
		      module, sizeof(*module));
}

int catalogue_add_site(struct catalogue *catalogue, const struct mst_site *site)
{
	struct mst_snapshot *known = &catalogue->known;

	return define(catalogue, &known->sites, &known->defined.sites, site,
		      sizeof(*site));
}

int catalogue_add_code_block(struct catalogue *catalogue,
			     const struct mst_code_block *block)
{
	struct mst_snapshot *known = &catalogue->known;

	return define(catalogue, &known->code_blocks,
		      &known->defined.code_blocks, block, sizeof(*block));
}

static int read_definition(struct catalogue *catalogue,
			   struct cursor sections[NR_SECTIONS],
			   struct mst_site *last)
{
	struct mst_code_block block = { 0 };
	struct mst_module module = { 0 };
	struct mst_site site = { 0 };
	struct coder coder;

	switch (open_record(&coder, sections, &catalogue->known.defined,
			    &catalogue->memory)) {
	case TAG_INFO:
		code_info(&coder, &catalogue->known.info);
		return coder.error;
	case TAG_MODULE:
		code_module(&coder, &module);
		return coder.error ?: catalogue_add_module(catalogue, &module);
	case TAG_SITE:
		code_site(&coder, &site, last);
		*last = site;
		return coder.error ?: catalogue_add_site(catalogue, &site);
	case TAG_CODE_BLOCK:
		code_code_block(&coder, &block);
		return coder.error ?:
				     catalogue_add_code_block(catalogue, &block);
	default:
		return coder.error;
	}
}

int catalogue_read(struct catalogue *catalogue,
		   struct cursor sections[NR_SECTIONS], uint64_t position)
{
	uint64_t most = DEFINITIONS_BASE + DEFINITIONS_PER_BYTE * position;
	struct cursor *text = &sections[SECTION_TEXT];
	size_t size = cursor_left(text);
	uint8_t *kept = pool_alloc(&catalogue->memory, size);
	struct mst_site last = { 0 };
	int error = 0;

	if (!kept)
		return -ENOMEM;
	memcpy(kept, text->at, size);
	*text = (struct cursor){ kept, kept + size, false };
	while (!error && catalogue->memory.size <= most &&
	       cursor_left(&sections[SECTION_RECORDS]))
		error = read_definition(catalogue, sections, &last);
	return catalogue->memory.size > most ? -EFBIG : error;
}

void catalogue_free(struct catalogue *catalogue)
{
	pool_free(&catalogue->memory);
}
