// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <memsamp/model.h>

#include "record/proc.h"
#include "record/rank.h"
#include "util/alloc.h"

/* A launcher's own rank comes before Slurm's, which it may have inherited. */
static const char *const variables[] = {
	"OMPI_COMM_WORLD_RANK", "PMIX_RANK",   "PMI_RANK",
	"MV2_COMM_WORLD_RANK",	"PALS_RANKID", "SLURM_PROCID",
};

static const char *value_in(const struct proc_text *block, const char *name)
{
	size_t length = strlen(name);

	for (size_t at = 0; at < block->length;
	     at += strlen(block->text + at) + 1)
		if (!strncmp(block->text + at, name, length) &&
		    block->text[at + length] == '=')
			return block->text + at + length + 1;
	return NULL;
}

/* A @block of NULL is our own environment. */
static uint32_t rank_in(const struct proc_text *block)
{
	for (size_t i = 0; i < ARRAY_SIZE(variables); i++) {
		const char *value = block ? value_in(block, variables[i]) :
					    getenv(variables[i]);

		if (value && isdigit((unsigned char)*value))
			return strtoul(value, NULL, 10);
	}
	return MST_NO_ID;
}

uint32_t own_rank(void)
{
	return rank_in(NULL);
}

uint32_t rank_of_process(pid_t pid)
{
	int fd = proc_open(pid, "environ", O_RDONLY);
	struct proc_text block = { 0 };
	uint32_t rank;

	if (fd >= 0) {
		proc_read_text(fd, &block);
		close(fd);
	}
	rank = rank_in(&block);
	free(block.text);
	return rank != MST_NO_ID ? rank : own_rank();
}
