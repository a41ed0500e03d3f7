/* SPDX-License-Identifier: GPL-2.0 */
/* One entry of a suite, or what a command line gives in its place. */
#ifndef REPLAY_CONFIG_H
#define REPLAY_CONFIG_H

#include "replay/loop.h"
#include "replay/pattern.h"

enum role {
	ROLE_MAIN,
	ROLE_GATHER,
	ROLE_SCATTER,
	NR_ROLES
};

#define NO_SEED (-1)

struct config {
	char *name; /* or NULL */
	enum kernel kernel;
	struct pattern pattern[NR_ROLES];
	int64_t delta[NR_ROLES];
	int64_t count;
	int64_t wrap;
	int64_t runs;
	int64_t pattern_size; /* or 0 */
	int64_t boundary; /* or 0 */
	int64_t seed;
	int64_t local_work_size;
	int64_t element_size;
	bool was_folded; /* by the default boundary */
};

/* A key of a suite's entry, which is also an option. */
struct key {
	const char *name;
	enum {
		KEY_NAME,
		KEY_KERNEL,
		KEY_PATTERN,
		KEY_NUMBER
	} type;
	size_t place; /* a pattern's role, or a number's offset */
	int64_t least;
	int64_t most;
};

extern const char *const kernel_names[NR_KERNELS];

/* In any letter case, and with _ for -. NULL if there is none. */
const struct key *key_find(const char *name);

void config_init(struct config *config);
/* A pattern may take @memory bytes. Its generator may also set the delta. */
bool config_set(struct config *config, const struct key *key, const char *text,
		uint64_t memory, struct failure *failure);
/* In a suite a generator's delta wins, wherever the key "delta" stands. */
void config_prefer_generators(struct config *config);
/* Cuts, bounds and compresses the patterns, and checks that they agree. */
bool config_finish(struct config *config, size_t nr_configs, bool compress,
		   struct failure *failure);
void config_clear(struct config *config);

#endif
