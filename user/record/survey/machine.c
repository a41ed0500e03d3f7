// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "record/survey/machine.h"
#include "util/alloc.h"
#include "util/files.h"

#define HUGE_PAGES "/sys/kernel/mm/transparent_hugepage/"
#define LINE_SIZE 64

static void add_fact(struct machine *machine, const char *name, uint64_t value)
{
	struct mst_cell *row = &machine->cells[2UL * machine->table.nr_rows++];

	row[0] = (struct mst_cell){ MST_CELL_TEXT, .text = name };
	row[1] = (struct mst_cell){ MST_CELL_UNSIGNED, .u = value };
}

static void add_if_known(struct machine *machine, const char *name,
			 uint64_t value)
{
	if (value)
		add_fact(machine, name, value);
}

/* Empty if there is no such file. */
static char *read_line(const char *path, char line[LINE_SIZE])
{
	read_first_line(path, line, LINE_SIZE);
	return line;
}

static char *read_cache(int index, const char *name, char line[LINE_SIZE])
{
	char path[96];

	snprintf(path, sizeof(path),
		 "/sys/devices/system/cpu/cpu0/cache/index%d/%s", index, name);
	return read_line(path, line);
}

static uint64_t number(const char *text)
{
	char *unit;
	uint64_t value = strtoull(text, &unit, 10);

	return *unit == 'K' ? value << 10 : value;
}

static void add_caches(struct machine *machine)
{
	static const char *const names[] = { "l1d_bytes", "l2_bytes",
					     "l3_bytes" };
	uint64_t bytes[ARRAY_SIZE(names)] = { 0 }, level;
	char line[LINE_SIZE];

	for (int i = 0; (level = number(read_cache(i, "level", line))); i++)
		if (level <= ARRAY_SIZE(names) &&
		    *read_cache(i, "type", line) != 'I')
			bytes[level - 1] = number(read_cache(i, "size", line));
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		add_if_known(machine, names[i], bytes[i]);
	add_if_known(machine, "line_bytes",
		     number(read_cache(0, "coherency_line_size", line)));
}

/* Entries for loads in the first two levels. */
struct tlbs {
	uint64_t small[2];
	uint64_t huge[2];
};

#ifdef __x86_64__
static void ask_intel(struct tlbs *tlbs)
{
	enum {
		DATA = 1,
		UNIFIED = 3,
		LOADS = 4
	};
	unsigned int last = 0, a, b, sets, d;

	for (unsigned int i = 0;
	     i <= last && __get_cpuid_count(0x18, i, &a, &b, &sets, &d); i++) {
		unsigned int type = d & 0x1f, level = (d >> 5 & 7) - 1;
		uint64_t entries = (uint64_t)(b >> 16) * sets;

		if (!i)
			last = MIN(a, 64);
		if (level > 1 ||
		    (type != DATA && type != UNIFIED && type != LOADS))
			continue;
		tlbs->small[level] += b & 1 ? entries : 0;
		tlbs->huge[level] += b & 2 ? entries : 0;
	}
}

static void ask_amd(struct tlbs *tlbs)
{
	unsigned int huge, small, c, d, features = 0, unused, scale;

	if (__get_cpuid(0x80000005, &huge, &small, &c, &d)) {
		tlbs->small[0] = small >> 16 & 0xff;
		tlbs->huge[0] = huge >> 16 & 0xff;
	}
	/* From Zen 5 on, the second level is counted in 32s. */
	__get_cpuid(0x80000021, &features, &unused, &c, &d);
	scale = features & 1 << 14 ? 32 : 1;
	if (__get_cpuid(0x80000006, &huge, &small, &c, &d)) {
		tlbs->small[1] = (uint64_t)(small >> 16 & 0xfff) * scale;
		tlbs->huge[1] = (uint64_t)(huge >> 16 & 0xfff) * scale;
	}
}
#endif

static void add_tlbs(struct machine *machine)
{
	struct tlbs tlbs = { 0 };

#ifdef __x86_64__
	ask_intel(&tlbs);
	if (!tlbs.small[0])
		ask_amd(&tlbs);
#endif
	add_if_known(machine, "tlb1_entries", tlbs.small[0]);
	add_if_known(machine, "tlb2_entries", tlbs.small[1]);
	add_if_known(machine, "tlb1_huge_entries", tlbs.huge[0]);
	add_if_known(machine, "tlb2_huge_entries", tlbs.huge[1]);
}

void machine_describe(struct machine *machine, bool attached)
{
	static const char *const columns[] = { "name", "value" };
	char line[LINE_SIZE];

	machine->table = (struct mst_table){ .name = "machine",
					     .nr_columns = ARRAY_SIZE(columns),
					     .columns = columns,
					     .cells = machine->cells };
	add_caches(machine);
	add_tlbs(machine);
	add_fact(machine, "page_bytes", getpagesize());
	add_if_known(machine, "huge_page_bytes",
		     number(read_line(HUGE_PAGES "hpage_pmd_size", line)));
	add_fact(machine, "thp_always",
		 !!strstr(read_line(HUGE_PAGES "enabled", line), "[always]"));
	add_fact(machine, "attached", attached);
}
