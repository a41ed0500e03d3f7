/* SPDX-License-Identifier: GPL-2.0 */
/* Blocks that do not overlap, by address: a B-tree. */
#ifndef OBJECTS_TREE_H
#define OBJECTS_TREE_H

#include <stdbool.h>
#include <stdint.h>

struct live_block {
	uint64_t start;
	uint64_t end;
	uint64_t born_ns;
	uint64_t serial; /* of the operation that made it */
	uint32_t origin;
	uint32_t written_by; /* the generation that put it in the trace, or 0 */
};

/* All zero is empty. Pointers to blocks last until the tree next changes. */
struct block_tree {
	struct tree_node *root;
};

/* The last block to start at or below @address, or NULL; and the next start. */
const struct live_block *tree_floor(const struct block_tree *tree,
				    uint64_t address, uint64_t *next_start);
void tree_insert(struct block_tree *tree, const struct live_block *block);
/* For the next two, a block must start there. */
struct live_block *tree_edit(struct block_tree *tree, uint64_t start);
void tree_remove(struct block_tree *tree, uint64_t start);
/* The two share their nodes until they change them. */
struct block_tree tree_copy(const struct block_tree *tree);
void tree_clear(struct block_tree *tree);

#endif
