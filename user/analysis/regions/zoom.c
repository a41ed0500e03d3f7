// SPDX-License-Identifier: GPL-2.0
/*
 * A region is cut at its widest gaps; if it has none, between its objects; and
 * failing that, around the pages that are much hotter than its mean. The pieces
 * that are hot enough are its children.
 */
#include <math.h>
#include <stdlib.h>

#include "analysis/regions/zoom.h"
#include "util/alloc.h"
#include "util/map.h"

/* In pages: 64 MiB at the usual block size. */
#define ROOT_GAP (1 << 14)
#define GAP_STEP 4
#define ROOTS_MAX 100
/* Many equal processes each have a small share, but are all worth a look. */
#define ROOT_OF_HOTTEST 0.1
#define DENSE_FACTOR 4
/* Dense pages are a child only if they hold this much of their parent. */
#define DENSE_SHARE 0.1
/* An only child with this much of its parent is shown in its place. */
#define SAME_SHARE 0.95
#define DEPTH_MAX 16

struct spans {
	struct span *list;
	size_t count;
	size_t capacity;
};

/* Where to cut. All zero cuts only between address spaces. */
struct knife {
	uint64_t gap;
	bool at_objects;
	double dense; /* pages with less weight are left out */
};

/* Weights by a small number, to find the heaviest. */
struct ballot {
	struct map weights;
	uint32_t winner;
	double most;
};

static void vote(struct ballot *ballot, uint32_t id, double weight)
{
	union {
		uint64_t bits;
		double weight;
	} sum = { map_get(&ballot->weights, id) };

	if (!(weight > 0))
		return;
	sum.weight += weight;
	map_put(&ballot->weights, id, sum.bits);
	if (sum.weight > ballot->most ||
	    (sum.weight == ballot->most && id < ballot->winner)) {
		ballot->most = sum.weight;
		ballot->winner = id;
	}
}

struct contents atlas_contents(const struct atlas *atlas, struct span span)
{
	const struct page *first = &atlas->pages[span.first];
	const struct page *last = &atlas->pages[span.end - 1];
	struct ballot objects = { 0 }, functions = { 0 };
	struct contents contents = {
		.first_block = first->place * PAGE_BLOCKS +
			       __builtin_ctzll(first->blocks),
		.last_block = last->place * PAGE_BLOCKS + PAGE_BLOCKS - 1 -
			      __builtin_clzll(last->blocks),
	};

	for (const struct page *page = first; page <= last; page++)
		contents.nr_blocks += __builtin_popcountll(page->blocks);
	for (size_t i = first->first_tile; i < last[1].first_tile; i++) {
		const struct tile *tile = &atlas->tiles->list[i];

		usage_add(&contents.usage, &tile->usage);
		vote(&objects, tile->key.object, tile->usage.weight);
		vote(&functions, tile->key.part, tile->usage.weight);
	}
	contents.object = objects.winner;
	contents.object_weight = objects.most;
	contents.function = functions.winner;
	contents.function_weight = functions.most;
	map_clear(&objects.weights);
	map_clear(&functions.weights);
	return contents;
}

/* Returns the first tile of the next page. */
static size_t add_page(struct atlas *atlas, size_t first)
{
	const struct tile *tiles = atlas->tiles->list;
	struct page *page = &atlas->pages[atlas->nr_pages++];
	bool mixed = false;
	size_t i;

	*page = (struct page){ .place = tiles[first].key.place,
			       .space = tiles[first].key.space,
			       .object = tiles[first].key.object,
			       .first_tile = first };
	for (i = first;
	     i < atlas->tiles->count && tiles[i].key.place == page->place &&
	     tiles[i].key.space == page->space;
	     i++) {
		page->blocks |= tiles[i].blocks;
		page->weight += tiles[i].usage.weight;
		mixed |= tiles[i].key.object != page->object;
	}
	page[1].first_tile = i;
	atlas->weight += page->weight;
	if (mixed)
		page->object =
			atlas_contents(atlas,
				       (struct span){ atlas->nr_pages - 1,
						      atlas->nr_pages, 0 })
				.object;
	return i;
}

static bool cuts_before(const struct page *page, struct knife knife)
{
	return page->space != page[-1].space || page[-1].weight < knife.dense ||
	       (knife.gap && page->place - page[-1].place > knife.gap) ||
	       (knife.at_objects && page->object != page[-1].object);
}

static int hotter_first(const void *a, const void *b)
{
	const struct span *left = a, *right = b;

	if (left->weight != right->weight)
		return left->weight > right->weight ? -1 : 1;
	return left->first < right->first ? -1 : 1;
}

/* Gives the pieces of @least weight or more, hotter first. */
static void cut(const struct atlas *atlas, struct span whole,
		struct knife knife, double least, struct spans *pieces)
{
	pieces->count = 0;
	for (size_t i = whole.first; i < whole.end;) {
		struct span piece = { i, i + 1, atlas->pages[i].weight };

		if (piece.weight < knife.dense) {
			i++;
			continue;
		}
		while (++i < whole.end &&
		       atlas->pages[i].weight >= knife.dense &&
		       !cuts_before(&atlas->pages[i], knife))
			piece.weight += atlas->pages[i].weight;
		piece.end = i;
		if (piece.weight < least || !(piece.weight > 0))
			continue;
		pieces->list = xgrow(pieces->list, &pieces->capacity,
				     pieces->count + 1, sizeof(piece));
		pieces->list[pieces->count++] = piece;
	}
	if (pieces->count)
		qsort(pieces->list, pieces->count, sizeof(struct span),
		      hotter_first);
}

static bool divides(const struct atlas *atlas, struct span whole,
		    struct knife knife, double least, struct spans *pieces)
{
	cut(atlas, whole, knife, least, pieces);
	return pieces->count && (pieces->list->first > whole.first ||
				 pieces->list->end < whole.end);
}

static bool find_children(const struct atlas *atlas, struct span whole,
			  struct spans *children)
{
	double mean = whole.weight / (double)(whole.end - whole.first);

	for (uint64_t gap = ROOT_GAP / GAP_STEP; gap; gap /= GAP_STEP)
		if (divides(atlas, whole, (struct knife){ .gap = gap },
			    atlas->hot_weight, children))
			return true;
	return divides(atlas, whole, (struct knife){ .at_objects = true },
		       atlas->hot_weight, children) ||
	       divides(atlas, whole,
		       (struct knife){ .gap = 1, .dense = DENSE_FACTOR * mean },
		       fmax(atlas->hot_weight, DENSE_SHARE * whole.weight),
		       children);
}

/* The depth is bounded. NOLINTNEXTLINE(misc-no-recursion) */
static void zoom(struct atlas *atlas, struct region region)
{
	double same = SAME_SHARE * region.span.weight;
	struct spans children = { 0 };
	size_t id = atlas->nr_regions++;

	for (;;) {
		region.is_leaf = region.depth == DEPTH_MAX ||
				 !find_children(atlas, region.span, &children);
		if (region.is_leaf || children.count > 1 ||
		    children.list->weight < same)
			break;
		region.span = *children.list;
	}
	atlas->regions =
		xgrow(atlas->regions, &atlas->capacity, id + 1, sizeof(region));
	atlas->regions[id] = region;
	for (size_t i = 0; !region.is_leaf && i < children.count; i++)
		zoom(atlas, (struct region){ .span = children.list[i],
					     .parent = id,
					     .depth = region.depth + 1 });
	free(children.list);
}

void atlas_make(struct atlas *atlas, const struct tiles *tiles,
		double hot_share)
{
	struct spans roots = { 0 };

	*atlas = (struct atlas){ .tiles = tiles };
	atlas->pages = xcalloc(tiles->count + 1, sizeof(*atlas->pages));
	for (size_t i = 0; i < tiles->count;)
		i = add_page(atlas, i);
	atlas->hot_weight = hot_share * atlas->weight;
	cut(atlas, (struct span){ .end = atlas->nr_pages },
	    (struct knife){ .gap = ROOT_GAP }, 0, &roots);
	for (size_t i = 0; i < roots.count && i < ROOTS_MAX; i++)
		if (roots.list[i].weight >=
		    fmin(atlas->hot_weight,
			 ROOT_OF_HOTTEST * roots.list->weight))
			zoom(atlas, (struct region){ .span = roots.list[i],
						     .parent = NO_PARENT });
	free(roots.list);
}

void atlas_free(struct atlas *atlas)
{
	free(atlas->pages);
	free(atlas->regions);
}
