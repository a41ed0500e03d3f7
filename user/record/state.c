// SPDX-License-Identifier: GPL-2.0
#include <stddef.h>
#include <unistd.h>

#include "record/source.h"
#include "record/state.h"

#define OLDEST_SIZE ((ssize_t)offsetof(struct session_state, target))

bool state_write(int fd, const struct session_state *state)
{
	return write(fd, state, sizeof(*state)) == sizeof(*state);
}

/* Ends the text, and keeps it to one line that cannot steer a terminal. */
static void make_printable(char *text, size_t size)
{
	text[size - 1] = '\0';
	for (; *text; text++)
		if ((unsigned char)*text < ' ' || *text == '\x7f')
			*text = '?';
}

bool state_read(int fd, struct session_state *state)
{
	struct session_state got = { 0 };

	if (read(fd, &got, sizeof(got)) < OLDEST_SIZE ||
	    got.version != STATE_VERSION || got.end >= NR_ENDS ||
	    got.target > TARGET_ALL || got.figures.nr_warnings > MAX_WARNINGS)
		return false;
	for (size_t i = 0; i < MAX_WARNINGS; i++)
		make_printable(got.figures.warnings[i], MESSAGE_SIZE);
	make_printable(got.source, sizeof(got.source));
	make_printable(got.mode, sizeof(got.mode));
	make_printable(got.command, sizeof(got.command));
	make_printable(got.refusal, sizeof(got.refusal));
	make_printable(got.file, sizeof(got.file));
	*state = got;
	return true;
}
