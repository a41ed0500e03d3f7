// SPDX-License-Identifier: GPL-2.0
#include "foreign/export.h"
#include "trace/bytes.h"
#include "util/digits.h"

#define LINE_SIZE 96
#define LACKEY_DIGITS 8

static char *put_lackey(char *at, const char *prefix, uint64_t address,
			uint32_t size)
{
	at = put_padded_hex(stpcpy(at, prefix), address, LACKEY_DIGITS);
	return stpcpy(put_decimal(stpcpy(at, ","), size), "\n");
}

/* An instruction's length is not known, and 1 crosses no cache line. */
static void write_lackey(struct export *export, const struct mst_site *site,
			 uint64_t address, uint32_t size)
{
	char line[LINE_SIZE], *at = line;

	if (site->ip || export->ip)
		at = put_lackey(at, "I  ", site->ip, 1);
	export->ip = site->ip;
	at = put_lackey(at, site->kind == MST_LOAD ? " L " : " S ", address,
			size);
	fwrite_unlocked(line, 1, at - line, export->out);
}

static void write_dinero(struct export *export, const struct mst_site *site,
			 uint64_t address, uint32_t size)
{
	char line[LINE_SIZE];
	char *at = stpcpy(line, site->kind == MST_LOAD ? "0 " : "1 ");

	(void)size;
	at = stpcpy(put_hex(at, address), "\n");
	fwrite_unlocked(line, 1, at - line, export->out);
}

static void write_block(struct export *export, const struct mst_site *site,
			uint64_t address, uint32_t size)
{
	uint8_t number[sizeof(address)];

	(void)site;
	(void)size;
	store_le64(number, address >> export->block_shift);
	fwrite_unlocked(number, 1, sizeof(number), export->out);
}

const struct export_format *const export_formats[] = {
	&drmemtrace_export,
	&(const struct export_format){
		.name = "dinero",
		.description = "Dinero's .din: kind and address",
		.is_text = true,
		.access = write_dinero,
	},
	&(const struct export_format){
		.name = "lackey",
		.description =
			"Lackey's text: instruction, kind, address and size",
		.is_text = true,
		.access = write_lackey,
	},
	&(const struct export_format){
		.name = "blocks",
		.description =
			"the number of each access's block: 64 bits, little-endian",
		.access = write_block,
	},
	NULL,
};

void export_window(struct export *export, const struct mst_window *window)
{
	if (!window->count)
		return;
	export->has_gaps |= window->unit != MST_UNIT_ACCESSES ||
			    window->weight != window->count;
	if (export->format->window)
		export->format->window(export, window);
	for (uint32_t i = 0; i < window->count; i++) {
		const struct mst_site *site =
			mst_get_site(export->trace, window->site[i]);

		export->format->access(export, site, window->addr[i],
				       window->size ? window->size[i] :
						      site->size);
	}
	export->nr_accesses += window->count;
}

void export_finish(struct export *export)
{
	if (export->format->finish)
		export->format->finish(export);
	map_clear(&export->threads);
}
