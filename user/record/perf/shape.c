// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <unistd.h>

#include "record/perf/shape.h"
#include "x86/insn.h"

#define MODULE_SHIFT 40

/* As a value of the map, which is never 0. */
union packed_shape {
	uint64_t value;
	struct {
		struct shape shape;
		bool is_known;
	};
};

#ifdef __x86_64__
static struct shape read_shape(const struct place *place)
{
	uint8_t ident[EI_NIDENT], code[X86_LENGTH_MAX];
	ssize_t length = pread(place->fd, code, sizeof(code), place->offset);
	struct shape shape = { 0 };
	struct x86_insn insn;

	if (length <= 0 ||
	    pread(place->fd, ident, sizeof(ident), 0) != sizeof(ident) ||
	    ident[EI_CLASS] != ELFCLASS64)
		return shape;
	x86_decode(&insn, place->offset, code, length);
	shape.is_constant = insn.nr_accesses;
	for (size_t i = 0; i < insn.nr_accesses; i++) {
		const struct x86_access *access = &insn.accesses[i];

		shape.size = access->size;
		shape.loads |= !access->store;
		shape.stores |= access->store;
		shape.is_constant &= x86_is_constant(access);
	}
	return shape;
}
#else
static struct shape read_shape(const struct place *place)
{
	(void)place;
	return (struct shape){ 0 };
}
#endif

struct shape shape_at(struct map *known, const struct place *place)
{
	uint64_t key = (uint64_t)place->module << MODULE_SHIFT ^ place->offset;
	union packed_shape packed;

	if (place->fd < 0)
		return (struct shape){ 0 };
	packed.value = map_get(known, key);
	if (!packed.value) {
		packed.shape = read_shape(place);
		packed.is_known = true;
		map_put(known, key, packed.value);
	}
	return packed.shape;
}
