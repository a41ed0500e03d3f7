// SPDX-License-Identifier: GPL-2.0
#include <sys/param.h>

#include "record/objects/touch.h"

void touches_begin(struct touches *touches, struct named_space *space,
		   const struct mst_window *window, struct pen *pen)
{
	if (space != touches->space)
		touches_forget_all(touches);
	touches->space = space;
	touches->window = window;
	pen->tid = window->tid;
	pen->position = 0;
}

static struct known_range touch_variable(struct touches *touches,
					 struct pen *pen,
					 const struct code_image *image,
					 uint64_t address)
{
	struct named_space *space = touches->space;
	struct mst_event event = { .type = MST_EVENT_ALLOCATION,
				   .space = space->id,
				   .pid = space->pid,
				   .tid = pen->tid,
				   .time_ns = image->mapped_ns };
	struct mst_allocation *variable = &event.allocation;
	bool found = symbol_find_variable(image->file, address - image->bias,
					  variable);
	uint64_t low = MAX(variable->start + image->bias, image->low);
	uint64_t size = MIN(variable->bytes, image->high - low);

	variable->start += image->bias;
	size = MIN(size, variable->bytes - (low - variable->start));
	if (found &&
	    map_get(&space->variables, low) != (uintptr_t)image->file) {
		map_put(&space->variables, low, (uintptr_t)image->file);
		mst_writer_add_event(pen->writer, &event);
	}
	return (struct known_range){ low, size, touches->layout_epoch };
}

static struct known_range touch(struct touches *touches, struct pen *pen,
				uint64_t address)
{
	struct named_space *space = touches->space;
	uint64_t low = 0, high = UINT64_MAX, epoch = touches->layout_epoch;
	const struct code_image *image;

	if (address < touches->ceiling) {
		epoch = touches->heap_epoch;
		high = touches->ceiling;
		if (heap_touch(&space->owner->heap, pen, address, &low, &high))
			return (struct known_range){ low, high - low, epoch };
	} else {
		low = touches->ceiling;
	}
	image = images_find_data(&space->images, &pen->names.files, address,
				 &low, &high);
	return image ? touch_variable(touches, pen, image, address) :
		       (struct known_range){ low, high - low, epoch };
}

static void catch_up(struct touches *touches)
{
	struct heap_owner *owner = touches->space->owner;
	uint64_t ceiling = owner ? owner->heap.ceiling : 0;

	if (ceiling != touches->ceiling)
		touches_forget_all(touches);
	touches->ceiling = ceiling;
}

void touches_advance(struct touches *touches, struct pen *pen, uint32_t end)
{
	const uint64_t *addresses = touches->window->addr;
	const uint32_t *sites = touches->window->site;
	struct known_range last = { 0 };
	uint64_t epochs[2];

	end = MIN(end, touches->window->count);
	if (end <= pen->position)
		return;
	catch_up(touches);
	epochs[0] = touches->layout_epoch;
	epochs[1] = touches->heap_epoch;
	for (uint32_t i = pen->position; i < end; i++) {
		struct known_range *known =
			&touches->by_site[sites[i] % TOUCH_CACHE_SIZE];

		if (addresses[i] - known->low < known->size &&
		    known->epoch == epochs[known->epoch & 1])
			continue;
		pen->position = i;
		if (addresses[i] - last.low >= last.size)
			last = touch(touches, pen, addresses[i]);
		*known = last;
	}
	pen->position = end;
}
