// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "record/output.h"
#include "record/rank.h"
#include "util/alloc.h"

const char *output_option = "-o";

char *output_expand(const char *pattern, pid_t pid)
{
	struct utsname host;
	size_t size = (strlen(pattern) + 1) * sizeof(host.nodename);
	char *name = xcalloc(size, 1), *end = name;

	uname(&host);
	for (const char *at = pattern; *at; at++) {
		if (*at != '%' || !at[1] || !strchr("hpr%", at[1]))
			*end++ = *at;
		else if (*++at == 'h')
			end = stpcpy(end, host.nodename);
		else if (*at == 'p')
			end += sprintf(end, "%d", pid);
		else if (*at == 'r')
			end += sprintf(end, "%u",
				       own_rank() != MST_NO_ID ? own_rank() :
								 0);
		else
			*end++ = '%';
	}
	return name;
}

static bool refuse(struct source_reason *why, const char *name,
		   const char *cause)
{
	return source_refuse(
		why, "cannot write %.300s: %s; choose another file with %s",
		name, cause, output_option);
}

static bool check_unused(const char *path, struct source_reason *why)
{
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	bool in_use;

	if (fd < 0)
		return true;
	in_use = flock(fd, LOCK_SH | LOCK_NB) && errno == EWOULDBLOCK;
	close(fd);
	return !in_use ||
	       source_refuse(
		       why,
		       "another session is writing %.300s; stop it, or choose another file with %s",
		       path, output_option);
}

/* Sets errno on failure. The file's own name is not resolved. */
static bool set_paths(struct output *output, const char *name)
{
	char *copy = xstrdup(name);
	char *folder = realpath(dirname(copy), NULL);
	const char *slash = strrchr(name, '/');
	int length;

	free(copy);
	if (!folder)
		return false;
	if (!folder[1])
		*folder = '\0';
	length = snprintf(output->path, PATH_MAX, "%s/%s", folder,
			  slash ? slash + 1 : name);
	snprintf(output->draft, PATH_MAX, "%s/.memsamp-XXXXXX", folder);
	free(folder);
	errno = ENAMETOOLONG;
	return length < PATH_MAX;
}

static void give_to_sudo_user(int fd)
{
	const char *user = getenv("SUDO_UID"), *group = getenv("SUDO_GID");

	/* Where root cannot give files away, the recording is still of use. */
	if (!geteuid() && user && group)
		(void)!fchown(fd, strtoul(user, NULL, 10),
			      strtoul(group, NULL, 10));
}

static bool open_draft(struct output *output, const char *name,
		       struct source_reason *why)
{
	/* Moving /dev/stdout aside would take it from everyone. */
	if (!strncmp(output->path, "/dev/std", strlen("/dev/std")))
		return refuse(why, name, "it stands for an open file");
	if (!check_unused(output->path, why))
		return false;
	output->fd = mkostemp(output->draft, O_CLOEXEC);
	if (output->fd < 0)
		return refuse(why, name, strerror(errno));
	fchmod(output->fd, S_IRUSR | S_IWUSR);
	give_to_sudo_user(output->fd);
	flock(output->fd, LOCK_EX | LOCK_NB);
	return true;
}

static bool open_stream(struct output *output, const char *name,
			struct source_reason *why)
{
	*output->draft = '\0';
	output->fd = open(name, O_WRONLY | O_NOCTTY | O_CLOEXEC);
	if (output->fd < 0)
		return refuse(why, name, strerror(errno));
	if (!isatty(output->fd))
		return true;
	close(output->fd);
	return refuse(why, name, "it is a terminal");
}

bool output_open(struct output *output, const char *name,
		 struct source_reason *why)
{
	struct stat status = { .st_mode = S_IFREG };

	*output = (struct output){ .fd = -1 };
	if (!set_paths(output, name) ||
	    (stat(name, &status) && errno != ENOENT))
		return refuse(why, name, strerror(errno));
	if (S_ISDIR(status.st_mode) || name[strlen(name) - 1] == '/')
		return refuse(why, name, "it is a folder");
	if (S_ISREG(status.st_mode))
		return open_draft(output, name, why);
	if (S_ISCHR(status.st_mode) || S_ISFIFO(status.st_mode))
		return open_stream(output, name, why);
	return refuse(why, name, "it is a disk or a socket");
}

/* As rename(), but fails with EEXIST rather than replace a file. */
static int move(const char *from, const char *to)
{
	struct stat status;

	if (!renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE))
		return 0;
	if (errno != EINVAL && errno != ENOSYS)
		return -1;
	/* NFS and Lustre lack that flag; some others lack links too. */
	if (!link(from, to))
		return unlink(from);
	if (lstat(to, &status))
		return rename(from, to);
	errno = EEXIST;
	return -1;
}

static bool move_aside(struct output *output)
{
	char free_name[PATH_MAX + 16];

	for (unsigned int number = 1;; number++) {
		snprintf(free_name, sizeof(free_name), "%s.%u", output->path,
			 number);
		if (!move(output->path, free_name)) {
			/* It fits: the kernel has just taken it as a path. */
			memcpy(output->moved, free_name, PATH_MAX);
			return true;
		}
		if (errno != EEXIST)
			return errno == ENOENT;
	}
}

bool output_publish(struct output *output, struct source_reason *why)
{
	while (*output->draft && move(output->draft, output->path)) {
		if (errno != EEXIST)
			return refuse(why, output->path, strerror(errno));
		if (!check_unused(output->path, why))
			return false;
		if (!move_aside(output))
			return refuse(why, output->path, strerror(errno));
	}
	output->is_published = true;
	return true;
}

void output_withdraw(struct output *output)
{
	if (!*output->draft)
		return;
	unlink(output->is_published ? output->path : output->draft);
	if (*output->moved)
		move(output->moved, output->path);
}
