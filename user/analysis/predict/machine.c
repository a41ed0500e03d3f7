// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "analysis/predict/machine.h"
#include "util/alloc.h"

static void add_row(struct machine *machine, const char *name, uint64_t value)
{
	const struct {
		const char *name;
		uint64_t *value;
	} rows[] = {
		{ "l1d_bytes", &machine->cache_bytes[0] },
		{ "l2_bytes", &machine->cache_bytes[1] },
		{ "l3_bytes", &machine->cache_bytes[2] },
		{ "line_bytes", &machine->line_bytes },
		{ "page_bytes", &machine->page_bytes },
		{ "huge_page_bytes", &machine->huge_page_bytes },
		{ "tlb1_entries", &machine->tlb_entries[0] },
		{ "tlb2_entries", &machine->tlb_entries[1] },
		{ "tlb1_huge_entries", &machine->huge_tlb_entries[0] },
		{ "tlb2_huge_entries", &machine->huge_tlb_entries[1] },
		{ "thp_always", &machine->has_huge_pages_unasked },
		{ "attached", &machine->was_attached },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		if (strcmp(name, rows[i].name) == 0)
			*rows[i].value = value;
}

void machine_add_table(struct machine *machine, const struct mst_table *table)
{
	if (!table->name || strcmp(table->name, "machine") != 0 ||
	    table->nr_columns < 2)
		return;
	for (size_t i = 0; i < table->nr_rows; i++) {
		const struct mst_cell *row =
			&table->cells[i * table->nr_columns];

		if (row[0].type == MST_CELL_TEXT && row[0].text &&
		    row[1].type == MST_CELL_UNSIGNED)
			add_row(machine, row[0].text, row[1].u);
	}
}
