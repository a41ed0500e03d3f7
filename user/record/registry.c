// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

#include "record/registry.h"
#include "util/alloc.h"

#define ROOT_FOLDER "/run/memsamp"
/* Not XDG_RUNTIME_DIR, which batch jobs lack and a logout removes. */
#define USER_FOLDERS "/tmp"
#define FOLDER_PREFIX "memsamp-"

#define SOCKET "socket"
#define NOTE "note"
#define TOLD "told" /* a note that status has shown */
#define DRAFT "draft"

#define NOTE_LIFE_S (24 * 60 * 60)
#define REQUEST_WAIT_S 1
#define ANSWER_WAIT_S 3

struct name {
	char text[32];
};

static struct name name_of(int id, const char *kind)
{
	struct name name;

	snprintf(name.text, sizeof(name.text), "%d.%s", id, kind);
	return name;
}

/* By way of the checked folder's descriptor, which also keeps it short. */
static struct sockaddr_un address_of(int folder, int id, const char *kind)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };

	snprintf(address.sun_path, sizeof(address.sun_path),
		 "/proc/self/fd/%d/%d.%s", folder, id, kind);
	return address;
}

static const char *chosen_base(void)
{
	const char *base = getenv("MEMSAMP_RUNTIME_DIR");

	return base && *base ? base : NULL;
}

static void user_folder(uid_t user, char path[PATH_MAX])
{
	const char *base = chosen_base();

	snprintf(path, PATH_MAX, "%s/" FOLDER_PREFIX "%u",
		 base ? base : USER_FOLDERS, user);
}

static int open_private(const char *path, uid_t owner)
{
	int folder =
		open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	struct stat status;

	if (folder < 0 || (!fstat(folder, &status) && status.st_uid == owner &&
			   !(status.st_mode & (S_IRWXG | S_IRWXO))))
		return folder;
	close(folder);
	errno = EPERM;
	return -1;
}

static int make_private(const char *path)
{
	if (mkdir(path, S_IRWXU) && errno != EEXIST)
		return -1;
	return open_private(path, geteuid());
}

int registry_open(struct source_reason *why)
{
	const char *base = chosen_base();
	char path[PATH_MAX];
	int folder;

	if (base)
		mkdir(base, S_IRWXU);
	else if (!geteuid() && (folder = make_private(ROOT_FOLDER)) >= 0)
		return folder;
	user_folder(geteuid(), path);
	folder = make_private(path);
	if (folder < 0)
		source_refuse(
			why,
			"cannot keep sessions in %.300s: %s; remove it, or set MEMSAMP_RUNTIME_DIR",
			path,
			errno == EPERM ? "it is not yours alone (mode 0700)" :
					 strerror(errno));
	return folder;
}

static bool rename_draft(int folder, int id, const char *kind)
{
	return !renameat(folder, name_of(id, DRAFT).text, folder,
			 name_of(id, kind).text);
}

static void remove_file(int folder, int id, const char *kind)
{
	unlinkat(folder, name_of(id, kind).text, 0);
}

/* In place, so that the last word needs no room on a disk that has filled. */
static bool write_note(int folder, const struct session_state *state,
		       const char *kind, int flags)
{
	int fd = openat(folder, name_of(state->id, kind).text,
			O_WRONLY | O_CLOEXEC | flags, S_IRUSR | S_IWUSR);
	bool written = fd >= 0 && state_write(fd, state);

	if (fd >= 0)
		close(fd);
	return written;
}

int registry_join(int folder, const struct session_state *state)
{
	struct sockaddr_un address = address_of(folder, state->id, DRAFT);
	struct session_state if_killed = *state;
	int listener = socket(AF_UNIX,
			      SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	if (listener < 0)
		return -1;
	registry_forget(folder, state->id);
	/* Named only once it listens, or it could be reaped as stale. */
	if (bind(listener, (struct sockaddr *)&address, sizeof(address)) ||
	    listen(listener, SOMAXCONN) ||
	    !rename_draft(folder, state->id, SOCKET)) {
		close(listener);
		return -1;
	}
	/* Without a note the session still answers, so this may fail. */
	if_killed.end = END_KILLED;
	if (!write_note(folder, &if_killed, DRAFT, O_CREAT | O_EXCL) ||
	    !rename_draft(folder, state->id, NOTE))
		remove_file(folder, state->id, DRAFT);
	return listener;
}

static void limit_wait(int socket, time_t seconds)
{
	struct timeval limit = { .tv_sec = seconds };

	setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit));
	setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof(limit));
}

static uid_t peer_of(int socket)
{
	struct ucred peer = { .uid = (uid_t)-1 };
	socklen_t size = sizeof(peer);

	getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size);
	return peer.uid;
}

int registry_accept(int listener, enum request *request)
{
	int client;

	while ((client = accept4(listener, NULL, NULL, SOCK_CLOEXEC)) >= 0) {
		uid_t peer = peer_of(client);
		unsigned char byte;

		limit_wait(client, REQUEST_WAIT_S);
		if ((!peer || peer == geteuid()) &&
		    read(client, &byte, 1) == 1) {
			*request = byte;
			break;
		}
		close(client);
	}
	return client;
}

void registry_leave(int folder, const struct session_state *state)
{
	write_note(folder, state, NOTE, 0);
	remove_file(folder, state->id, SOCKET);
}

void registry_forget(int folder, int id)
{
	static const char *const kinds[] = { SOCKET, NOTE, TOLD, DRAFT };

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		remove_file(folder, id, kinds[i]);
}

void registry_mark_told(const struct registry_entry *entry)
{
	renameat(entry->folder, name_of(entry->state.id, NOTE).text,
		 entry->folder, name_of(entry->state.id, TOLD).text);
}

/* Returns a connection to a collector of the entry's owner, or -1. */
static int call(const struct registry_entry *entry)
{
	int id = entry->state.id;
	struct sockaddr_un address = address_of(entry->folder, id, SOCKET);
	struct stat status;
	int fd;

	if (fstatat(entry->folder, name_of(id, SOCKET).text, &status,
		    AT_SYMLINK_NOFOLLOW) ||
	    !S_ISSOCK(status.st_mode))
		return -1;
	fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
	if (fd < 0)
		return -1;
	limit_wait(fd, ANSWER_WAIT_S);
	if (connect(fd, (struct sockaddr *)&address, sizeof(address))) {
		if (errno == ECONNREFUSED)
			remove_file(entry->folder, id, SOCKET);
	} else if (peer_of(fd) == entry->owner) {
		return fd;
	}
	close(fd);
	return -1;
}

/* The id is the file's name, whatever the state claims. */
static bool take_state(struct registry_entry *entry, int fd)
{
	int id = entry->state.id;
	bool taken = state_read(fd, &entry->state);

	entry->state.id = id;
	entry->state.uid = entry->owner;
	return taken;
}

static bool read_note(struct registry_entry *entry, const char *kind)
{
	int fd = openat(entry->folder, name_of(entry->state.id, kind).text,
			O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	struct stat status;
	bool taken;

	if (fd < 0)
		return false;
	taken = !fstat(fd, &status) && S_ISREG(status.st_mode) &&
		status.st_uid == entry->owner &&
		(entry->is_live ||
		 time(NULL) - status.st_mtime < NOTE_LIFE_S) &&
		take_state(entry, fd);
	close(fd);
	return taken;
}

static bool exchange(struct registry_entry *entry, enum request request)
{
	int fd = call(entry);
	char byte = request;
	bool answered;

	if (fd < 0)
		return false;
	if (request == REQUEST_STOP)
		limit_wait(fd, 0);
	answered =
		send(fd, &byte, 1, MSG_NOSIGNAL) == 1 && take_state(entry, fd);
	close(fd);
	return answered;
}

void registry_ask(struct registry_entry *entry, enum request request)
{
	int fd;

	entry->is_silent = false;
	if (exchange(entry, request)) {
		entry->is_live = entry->state.end == END_NONE;
		return;
	}
	fd = call(entry);
	entry->is_live = entry->is_silent = fd >= 0;
	if (fd >= 0)
		close(fd);
	if (!read_note(entry, NOTE))
		entry->was_told = read_note(entry, TOLD);
	if (entry->is_live)
		entry->state.end = END_NONE;
	else if (entry->state.end == END_NONE)
		entry->state.end = END_KILLED;
}

static bool is_listed(const struct registry_list *list, int folder, int id)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->entries[i].folder == folder &&
		    list->entries[i].state.id == id)
			return true;
	return false;
}

static void read_entry(struct registry_list *list, int folder, uid_t owner,
		       int id)
{
	struct registry_entry entry = { folder, owner, .state.id = id };

	registry_ask(&entry, REQUEST_STATUS);
	if (!entry.is_live && !entry.state.version) {
		registry_forget(folder, id);
		return;
	}
	list->entries = xgrow(list->entries, &list->capacity, list->count + 1,
			      sizeof(entry));
	list->entries[list->count++] = entry;
}

static void read_folder(struct registry_list *list, const char *path,
			uid_t owner)
{
	int folder = open_private(path, owner);
	struct dirent **files;
	int count;

	if (folder < 0)
		return;
	list->folders = xreallocarray(list->folders, list->nr_folders + 1,
				      sizeof(folder));
	list->folders[list->nr_folders++] = folder;
	count = scandirat(folder, ".", &files, NULL, versionsort);
	for (int i = 0; i < count; i++) {
		char *kind;
		long id = strtol(files[i]->d_name, &kind, 10);

		if (id > 0 && id <= INT_MAX && *kind == '.' &&
		    strcmp(kind + 1, DRAFT) != 0 &&
		    !is_listed(list, folder, id))
			read_entry(list, folder, owner, id);
		free(files[i]);
	}
	if (count >= 0)
		free(files);
}

static void read_all_users(struct registry_list *list)
{
	DIR *base = opendir(chosen_base() ? chosen_base() : USER_FOLDERS);
	const struct dirent *file;
	char path[PATH_MAX];
	uid_t user;

	if (!base)
		return;
	while ((file = readdir(base))) {
		if (sscanf(file->d_name, FOLDER_PREFIX "%u", &user) != 1)
			continue;
		user_folder(user, path);
		if (!strcmp(basename(path), file->d_name))
			read_folder(list, path, user);
	}
	closedir(base);
}

void registry_read(struct registry_list *list)
{
	char path[PATH_MAX];

	*list = (struct registry_list){ 0 };
	if (geteuid()) {
		user_folder(geteuid(), path);
		read_folder(list, path, geteuid());
		return;
	}
	if (!chosen_base())
		read_folder(list, ROOT_FOLDER, 0);
	read_all_users(list);
}

void registry_list_free(struct registry_list *list)
{
	for (size_t i = 0; i < list->nr_folders; i++)
		close(list->folders[i]);
	free(list->folders);
	free(list->entries);
}
