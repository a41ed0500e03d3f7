// SPDX-License-Identifier: GPL-2.0
#include <linux/bitfield.h>
#include <linux/io.h>
#include <linux/mm.h>
#include <linux/slab.h>

#include "pt_topa.h"

/* A table takes a page, and its last entry is the link to the next. */
#define PAGES_PER_TABLE (PAGE_SIZE / sizeof(u64) - 1)

static size_t page_at(const struct topa *topa, u64 position)
{
	return (position & (topa->size - 1)) >> PAGE_SHIFT;
}

static u64 *entry_of(const struct topa *topa, size_t page)
{
	return &topa->tables[page / PAGES_PER_TABLE][page % PAGES_PER_TABLE];
}

static size_t pages_in(const struct topa *topa, unsigned int table)
{
	return min((topa->size >> PAGE_SHIFT) - table * PAGES_PER_TABLE,
		   PAGES_PER_TABLE);
}

int topa_build(struct topa *topa, const struct memsamp_area *area, int node)
{
	size_t nr_pages = area->size >> PAGE_SHIFT;
	unsigned int nr = DIV_ROUND_UP(nr_pages, PAGES_PER_TABLE);

	topa->size = area->size;
	topa->tables = kcalloc_node(nr, sizeof(*topa->tables),
				    GFP_KERNEL_ACCOUNT, node);
	if (!topa->tables)
		return -ENOMEM;
	while (topa->nr_tables < nr) {
		struct page *page = alloc_pages_node(
			node, GFP_KERNEL_ACCOUNT | __GFP_ZERO, 0);

		if (!page)
			return -ENOMEM;
		topa->tables[topa->nr_tables++] = page_address(page);
	}

	for (size_t page = 0; page < nr_pages; page++)
		*entry_of(topa, page) = page_to_phys(area->pages[page]);
	for (unsigned int i = 0; i < nr; i++)
		topa->tables[i][pages_in(topa, i)] =
			virt_to_phys(topa->tables[(i + 1) % nr]) | TOPA_END;
	return 0;
}

void topa_free(struct topa *topa)
{
	for (unsigned int i = 0; i < topa->nr_tables; i++)
		free_page((unsigned long)topa->tables[i]);
	kfree(topa->tables);
}

static u64 *entry_before(const struct topa *topa, u64 position)
{
	return entry_of(topa, page_at(topa, position - 1));
}

struct topa_pointer topa_mark(struct topa *topa, const struct topa_span *span)
{
	size_t page = page_at(topa, span->start);

	*entry_before(topa, span->interrupt) |= TOPA_INT;
	/* A second interrupt, in case somebody else took the first. */
	*entry_before(topa, span->stop) |= TOPA_STOP | TOPA_INT;
	return (struct topa_pointer){
		.base = virt_to_phys(topa->tables[page / PAGES_PER_TABLE]),
		.mask = TOPA_LOW_MASK |
			FIELD_PREP(TOPA_INDEX, page % PAGES_PER_TABLE) |
			FIELD_PREP(TOPA_OFFSET, offset_in_page(span->start)),
	};
}

void topa_unmark(struct topa *topa, const struct topa_span *span)
{
	*entry_before(topa, span->interrupt) &= ~TOPA_INT;
	*entry_before(topa, span->stop) &= ~(TOPA_STOP | TOPA_INT);
}

/* Returns nr_tables if there is none at @base. */
static unsigned int find_table(const struct topa *topa, u64 base)
{
	unsigned int i = 0;

	while (i < topa->nr_tables && virt_to_phys(topa->tables[i]) != base)
		i++;
	return i;
}

bool topa_has_table(const struct topa *topa, u64 base)
{
	return find_table(topa, base) < topa->nr_tables;
}

/*
 * A pointer can rest just past a full page, or on the link past a full table.
 * Both count as the start of the next page.
 */
long topa_distance(const struct topa *topa, const struct topa_span *span,
		   struct topa_pointer pointer)
{
	unsigned int table = find_table(topa, pointer.base);
	u64 page =
		table * PAGES_PER_TABLE + FIELD_GET(TOPA_INDEX, pointer.mask);
	u64 at = page * PAGE_SIZE + FIELD_GET(TOPA_OFFSET, pointer.mask);
	u64 distance = (at - span->start) & (topa->size - 1);

	if (table == topa->nr_tables || distance > span->stop - span->start)
		return -ERANGE;
	return distance;
}
