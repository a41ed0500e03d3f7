// SPDX-License-Identifier: GPL-2.0
/* Nodes go when they are empty, and are never merged. */
#include <stdlib.h>
#include <string.h>

#include "record/objects/tree.h"
#include "util/alloc.h"

#define FANOUT 32

union tree_slot {
	struct live_block block;
	struct tree_node *child;
};

struct tree_node {
	unsigned int count;
	unsigned int users; /* trees and nodes that point here */
	bool is_leaf;
	uint64_t keys[FANOUT]; /* the lowest start under each slot */
	union tree_slot slots[FANOUT];
};

static struct tree_node *new_node(bool is_leaf)
{
	struct tree_node *node = xreallocarray(NULL, 1, sizeof(*node));

	node->count = 0;
	node->users = 1;
	node->is_leaf = is_leaf;
	return node;
}

/* Makes the node safe to change, by a copy if another tree has it too. */
static struct tree_node *own(struct tree_node **link)
{
	struct tree_node *node = *link;

	if (node->users == 1)
		return node;
	*link = new_node(node->is_leaf);
	**link = *node;
	(*link)->users = 1;
	node->users--;
	for (unsigned int i = 0; !node->is_leaf && i < node->count; i++)
		node->slots[i].child->users++;
	return *link;
}

/* How many keys are at or below @address, without a branch to mispredict. */
static unsigned int rank(const struct tree_node *node, uint64_t address)
{
	unsigned int low = 0;

	if (!node->count)
		return 0;
	for (unsigned int size = node->count; size > 1; size -= size / 2)
		low += node->keys[low + size / 2] <= address ? size / 2 : 0;
	return low + (node->keys[low] <= address);
}

const struct live_block *tree_floor(const struct block_tree *tree,
				    uint64_t address, uint64_t *next_start)
{
	*next_start = UINT64_MAX;
	for (struct tree_node *node = tree->root; node;) {
		unsigned int at = rank(node, address);

		if (at < node->count)
			*next_start = node->keys[at];
		if (!at)
			break;
		if (node->is_leaf)
			return &node->slots[at - 1].block;
		node = node->slots[at - 1].child;
	}
	return NULL;
}

struct live_block *tree_edit(struct block_tree *tree, uint64_t start)
{
	struct tree_node *node = own(&tree->root);

	while (!node->is_leaf)
		node = own(&node->slots[rank(node, start) - 1].child);
	return &node->slots[rank(node, start) - 1].block;
}

static void move_slots(struct tree_node *to, unsigned int to_at,
		       const struct tree_node *from, unsigned int from_at)
{
	size_t count = from->count - from_at;

	memmove(&to->keys[to_at], &from->keys[from_at],
		count * sizeof(*to->keys));
	memmove(&to->slots[to_at], &from->slots[from_at],
		count * sizeof(*to->slots));
}

/* Returns the upper half, if the node is then full and has to split. */
static struct tree_node *put(struct tree_node *node, unsigned int at,
			     uint64_t key, union tree_slot slot)
{
	/* Heaps grow upwards, so what is appended leaves full nodes behind. */
	unsigned int kept = at == FANOUT - 1 ? FANOUT - 2 : FANOUT / 2;
	struct tree_node *upper;

	move_slots(node, at + 1, node, at);
	node->keys[at] = key;
	node->slots[at] = slot;
	if (++node->count < FANOUT)
		return NULL;
	upper = new_node(node->is_leaf);
	move_slots(upper, 0, node, kept);
	upper->count = FANOUT - kept;
	node->count = kept;
	return upper;
}

static struct tree_node *put_child(struct tree_node *node, unsigned int at,
				   struct tree_node *child)
{
	return put(node, at, child->keys[0],
		   (union tree_slot){ .child = child });
}

static struct tree_node *insert_under(struct tree_node *node,
				      const struct live_block *block)
{
	unsigned int at = rank(node, block->start);
	struct tree_node *upper;

	if (node->is_leaf)
		return put(node, at, block->start, (union tree_slot){ *block });
	if (!at)
		node->keys[at++] = block->start;
	upper = insert_under(own(&node->slots[at - 1].child), block);
	return upper ? put_child(node, at, upper) : NULL;
}

void tree_insert(struct block_tree *tree, const struct live_block *block)
{
	struct tree_node *lower =
		tree->root ? own(&tree->root) : new_node(true);
	struct tree_node *upper = insert_under(lower, block);

	tree->root = upper ? new_node(false) : lower;
	if (upper) {
		put_child(tree->root, 0, lower);
		put_child(tree->root, 1, upper);
	}
}

/* False if that leaves the node empty, and so frees it. */
static bool remove_under(struct tree_node *node, uint64_t start)
{
	unsigned int at = rank(node, start) - 1;

	if (!node->is_leaf &&
	    remove_under(own(&node->slots[at].child), start)) {
		node->keys[at] = node->slots[at].child->keys[0];
		return true;
	}
	move_slots(node, at, node, at + 1);
	if (--node->count)
		return true;
	free(node);
	return false;
}

void tree_remove(struct block_tree *tree, uint64_t start)
{
	struct tree_node *root = own(&tree->root);

	if (!remove_under(root, start)) {
		tree->root = NULL;
	} else if (!root->is_leaf && root->count == 1) {
		tree->root = root->slots[0].child;
		free(root);
	}
}

struct block_tree tree_copy(const struct block_tree *tree)
{
	if (tree->root)
		tree->root->users++;
	return *tree;
}

static void free_node(struct tree_node *node)
{
	if (--node->users)
		return;
	for (unsigned int i = 0; !node->is_leaf && i < node->count; i++)
		free_node(node->slots[i].child);
	free(node);
}

void tree_clear(struct block_tree *tree)
{
	if (tree->root)
		free_node(tree->root);
	tree->root = NULL;
}
