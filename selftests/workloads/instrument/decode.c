// SPDX-License-Identifier: GPL-2.0
/*
 * decode FILE
 *	Prints the table of an instrumented file, an access a line:
 *	original address, class, kind, size, implied loads.
 *
 * decode FILE LOG TRACE
 *	Holds what emulate.c logged of FILE against a full trace of its original,
 *	within the rewritten functions. Prints how many accesses were equal, how
 *	many loads the proxies implied, and how many had no packet.
 */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include <memsamp/trace.h>

#include "decode/x86_ptwrite_table.h"
#include "instrument/packet.h"
#include "symbol/binary.h"

/* Only what lies in the program's image has one place in both runs. */
#define IMAGE_MAX (16 << 20)

static struct ptwrite_table table;
static struct binary *binary;
static FILE *packets;
static uint64_t logged_bias, equal, implied, skipped;

/* The access that the packets give next. */
static struct {
	const struct ptwrite_site *site; /* NULL after the last */
	uint64_t address;
	uint64_t first; /* of a pair */
	unsigned int kinds;
} next;

/* What is left of the strings of one instruction: its loads, then its stores. */
static struct string {
	uint64_t address;
	uint64_t count;
} strings[2];

static uint64_t link_address(uint64_t offset)
{
	uint64_t address;

	if (!binary_address(binary, offset, &address))
		errx(1, "offset %#" PRIx64 " is not in the code", offset);
	return address;
}

static uint64_t in_image(uint64_t address, uint64_t bias)
{
	return address - bias < IMAGE_MAX ? address - bias : 0;
}

static void decode_next(void)
{
	uint64_t first = 0, offset;
	struct packet packet;

	while (fread(&packet, sizeof(packet), 1, packets)) {
		if (!binary_offset(binary, packet.ip - logged_bias, &offset) ||
		    !(next.site = ptwrite_table_find(&table, offset)))
			errx(1, "no site at %#" PRIx64, packet.ip);
		if (next.site->role == PTWRITE_FIRST) {
			first = packet.payload;
			continue;
		}
		next.address = ptwrite_address(next.site, packet.ip, first,
					       packet.payload);
		next.first = first;
		if (next.site->flags & PTWRITE_REPEATED && !first)
			continue;
		next.kinds = next.site->flags & (PTWRITE_LOAD | PTWRITE_STORE);
		implied += next.site->implied_loads;
		return;
	}
	next.site = NULL;
}

static bool is_rewritten(const struct mst_reader *reader,
			 const struct mst_site *site)
{
	const struct mst_module *module = mst_get_module(reader, site->module);

	if (!module || module->build_id_size != binary->build_id_size ||
	    memcmp(module->build_id, binary->build_id, module->build_id_size))
		return false;
	for (size_t i = 0; i < table.nr_functions; i++)
		if (site->offset - table.functions[i].original <
		    table.functions[i].original_size)
			return true;
	return false;
}

static void check_address(const struct mst_site *site, uint64_t address,
			  uint64_t decoded)
{
	uint64_t place = link_address(site->offset);

	if (in_image(decoded, logged_bias) !=
	    in_image(address, site->ip - place))
		errx(1, "%#" PRIx64 " accessed %#" PRIx64 ", not %#" PRIx64,
		     place, address - (site->ip - place),
		     decoded - logged_bias);
	equal += !!in_image(decoded, logged_bias);
}

static void check(const struct mst_site *site, uint64_t address)
{
	unsigned int kind =
		site->kind == MST_LOAD ? PTWRITE_LOAD : PTWRITE_STORE;
	struct string *string = &strings[kind == PTWRITE_STORE];
	uint64_t place = link_address(site->offset);

	if (kind == PTWRITE_STORE && !(table.flags & PTWRITE_HAS_STORES))
		return;
	if (string->count) {
		string->count--;
		check_address(site, address, string->address += site->size);
		return;
	}
	if (!next.site || next.site->original != site->offset ||
	    !(next.kinds & kind)) {
		if (kind == PTWRITE_STORE)
			errx(1, "no packet for the store at %#" PRIx64, place);
		skipped++;
		return;
	}
	if (next.site->size != site->size)
		errx(1, "%#" PRIx64 " has another size", place);
	check_address(site, address, next.address);
	if (next.site->flags & PTWRITE_REPEATED)
		*string = (struct string){ next.address, next.first - 1 };
	if (!(next.kinds &= ~kind))
		decode_next();
}

static void compare(const char *log, const char *trace)
{
	const struct mst_record *record;
	struct mst_reader *reader;
	struct packet bias;

	packets = fopen(log, "r");
	if (!packets || !fread(&bias, sizeof(bias), 1, packets) ||
	    mst_open(trace, &reader))
		errx(1, "cannot read %s and %s", log, trace);
	logged_bias = bias.payload;
	decode_next();
	while (mst_next(reader, &record) > 0)
		for (uint32_t i = 0; record->type == MST_RECORD_WINDOW &&
				     i < record->window->count;
		     i++) {
			const struct mst_site *site =
				mst_get_site(reader, record->window->site[i]);

			if (is_rewritten(reader, site))
				check(site, record->window->addr[i]);
		}
	if (next.site)
		errx(1, "the trace lacks an access of %#" PRIx64,
		     link_address(next.site->original));
	printf("%" PRIu64 " %" PRIu64 " %" PRIu64 "\n", equal, implied,
	       skipped);
}

static void print_table(void)
{
	static const char *const classes[] = { "unknown", "constant", "strided",
					       "irregular" };
	static const char *const kinds[] = { "", "load", "store", "both" };

	for (size_t i = 0; i < table.nr_sites; i++) {
		const struct ptwrite_site *site = &table.sites[i];

		if (site->role != PTWRITE_FIRST)
			printf("%#" PRIx64 " %s %s %u %u\n",
			       link_address(site->original),
			       classes[site->static_class],
			       kinds[site->flags & 3], site->size,
			       site->implied_loads);
	}
}

int main(int argc, char **argv)
{
	binary = binary_open(open(argv[1], O_RDONLY));
	if (binary)
		ptwrite_table_load(&table, binary->fd);
	if (!table.nr_functions)
		errx(1, "%s has no table", argv[1]);
	if (argc == 4)
		compare(argv[2], argv[3]);
	else
		print_table();
	return 0;
}
