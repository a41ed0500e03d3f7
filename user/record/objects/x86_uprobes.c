// SPDX-License-Identifier: GPL-2.0
/*
 * Watches the allocator of a running process. A return probe replaces the
 * return address, which no exception could be unwound through. So operator new
 * is not probed, but only the C functions under it, which never throw.
 */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "record/objects/watcher.h"
#include "record/objects/x86_snapshot.h"
#include "record/proc.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/map.h"

/* Well under what the ring holds, so that a drain ends. */
#define OPS_PER_DRAIN 65536

extern const char probes_image[], probes_image_end[];

/* A thread's outermost call: the allocator calls itself too. */
struct open_call {
	uint64_t sp; /* 0 if there is none */
	uint64_t time_ns;
	uint64_t arguments[3];
	enum probed_call call;
	uint32_t stack;
};

struct uprobe_feed {
	struct heap_feed feed;
	struct sink *sink;
	pid_t pid;
	int maps; /* it shows nothing after an exec */
	struct bpf_object *object;
	struct ring_buffer *ring;
	int settings;
	uint64_t lost;
	struct bpf_link **links;
	size_t nr_links, links_capacity;
	struct snapshots *snapshots;

	struct open_call *calls;
	size_t calls_capacity;
	struct map call_ids; /* by thread, plus 1 */
	struct heap_op *ops;
	size_t count, capacity;
};

static const struct {
	const char *name;
	enum probed_call call;
} functions[] = {
	{ "malloc", CALL_MALLOC },
	{ "free", CALL_FREE },
	{ "calloc", CALL_CALLOC },
	{ "realloc", CALL_REALLOC },
	{ "memalign", CALL_MEMALIGN },
	{ "aligned_alloc", CALL_MEMALIGN },
	{ "posix_memalign", CALL_POSIX_MEMALIGN },
	{ "valloc", CALL_MALLOC },
	{ "mmap", CALL_MMAP },
	{ "mremap", CALL_MREMAP },
	{ "munmap", CALL_MUNMAP },
};

static void add_op(struct uprobe_feed *self, struct heap_op op)
{
	op.owner = self->pid;
	self->ops =
		xgrow(self->ops, &self->capacity, self->count + 1, sizeof(op));
	self->ops[self->count++] = op;
}

static uint64_t bytes_of(const struct open_call *open)
{
	switch (open->call) {
	case CALL_MALLOC:
		return open->arguments[0];
	case CALL_CALLOC:
		return open->arguments[0] * open->arguments[1];
	case CALL_POSIX_MEMALIGN:
	case CALL_MREMAP:
		return open->arguments[2];
	default:
		return open->arguments[1];
	}
}

static void finish_call(struct uprobe_feed *self, const struct open_call *open,
			const struct probe_event *event)
{
	bool maps = open->call == CALL_MMAP || open->call == CALL_MREMAP;
	uint64_t result = event->values[0], bytes = bytes_of(open);
	bool failed = maps ? result == UINT64_MAX : !result && bytes;

	if (failed)
		return;
	if (open->call == CALL_REALLOC || open->call == CALL_MREMAP)
		add_op(self, (struct heap_op){
				     open->arguments[0], open->arguments[1],
				     open->time_ns, event->tid,
				     .type = maps ? HEAP_UNMAP : HEAP_FREE });
	if (result)
		add_op(self, (struct heap_op){ result, bytes, event->time_ns,
					       event->tid, .stack = open->stack,
					       .type = maps ? HEAP_MAP :
							      HEAP_ALLOCATE });
}

static struct open_call *call_of(struct uprobe_feed *self, uint32_t tid)
{
	uint64_t id = map_get(&self->call_ids, tid);

	if (!id) {
		id = self->call_ids.count + 1;
		map_put(&self->call_ids, tid, id);
		self->calls = xgrow(self->calls, &self->calls_capacity, id,
				    sizeof(*self->calls));
		self->calls[id - 1].sp = 0;
	}
	return &self->calls[id - 1];
}

static int take_event(void *context, void *data, size_t size)
{
	const struct probe_event *event = data;
	struct uprobe_feed *self = context;
	struct open_call *open = call_of(self, event->tid);

	(void)size;
	if (event->call == CALL_RETURN) {
		if (event->sp == open->sp + 8)
			finish_call(self, open, event);
		if (event->sp > open->sp)
			open->sp = 0;
	} else if (event->sp <= open->sp) {
		return 0;
	} else if (event->call >= CALL_FREE) {
		add_op(self,
		       (struct heap_op){ event->values[0], event->values[1],
					 event->time_ns, event->tid,
					 .type = event->call == CALL_FREE ?
							 HEAP_FREE :
							 HEAP_UNMAP });
	} else {
		*open = (struct open_call){
			event->sp,
			event->time_ns,
			{ event->values[0], event->values[1],
			  event->values[2] },
			event->call,
			snapshots_unwind(self->snapshots, event),
		};
	}
	return self->count < OPS_PER_DRAIN ? 0 : -EAGAIN;
}

static void check_for_loss(struct uprobe_feed *self)
{
	struct probe_settings settings;

	if (bpf_map_lookup_elem(self->settings, &(uint32_t){ 0 }, &settings) ||
	    settings.lost == self->lost)
		return;
	self->lost = settings.lost;
	map_clear(&self->call_ids);
	add_op(self,
	       (struct heap_op){ .time_ns = now_ns(), .type = HEAP_LOSS });
	sink_warn(self->sink, ALLOCATIONS_LOST);
}

/* The probes outlast an exec, if the new program has the same library. */
static void follow_program(struct uprobe_feed *self)
{
	struct proc_status status;
	char byte;
	pid_t tid;

	if (pread(self->maps, &byte, 1, 0) > 0 ||
	    !(tid = proc_living_thread(self->pid, &status)))
		return;
	if (self->maps >= 0)
		close(self->maps);
	self->maps = proc_open(tid, "maps", O_RDONLY);
	if (self->snapshots && tid != self->pid)
		return;
	snapshots_free(self->snapshots);
	self->snapshots = snapshots_new(tid, self->sink);
	map_clear(&self->call_ids);
	add_op(self, (struct heap_op){ .type = HEAP_START });
}

static bool drain(struct heap_feed *feed)
{
	struct uprobe_feed *self = (struct uprobe_feed *)feed;
	size_t count;

	follow_program(self);
	ring_buffer__consume(self->ring);
	check_for_loss(self);
	count = self->count;
	if (count)
		sink_add_heap(self->sink, MST_NO_ID, 0, self->ops, count);
	self->count = 0;
	return count;
}

static void close_feed(struct heap_feed *feed)
{
	struct uprobe_feed *self = (struct uprobe_feed *)feed;

	for (size_t i = 0; i < self->nr_links; i++)
		bpf_link__destroy(self->links[i]);
	ring_buffer__free(self->ring);
	bpf_object__close(self->object);
	snapshots_free(self->snapshots);
	if (self->maps >= 0)
		close(self->maps);
	map_clear(&self->call_ids);
	free(self->links);
	free(self->calls);
	free(self->ops);
	free(self);
}

static bool load(struct uprobe_feed *self)
{
	struct probe_settings settings = { 0 };
	struct stat namespace;

	libbpf_set_print(NULL);
	self->object = bpf_object__open_mem(
		probes_image,
		(uintptr_t)probes_image_end - (uintptr_t)probes_image, NULL);
	if (!self->object || bpf_object__load(self->object))
		return false;
	if (!stat("/proc/self/ns/pid", &namespace))
		settings = (struct probe_settings){ namespace.st_dev,
						    namespace.st_ino, 0 };
	self->settings =
		bpf_object__find_map_fd_by_name(self->object, "settings");
	self->ring = ring_buffer__new(
		bpf_object__find_map_fd_by_name(self->object, "events"),
		take_event, self, NULL);
	return self->ring &&
	       !bpf_map_update_elem(self->settings, &(uint32_t){ 0 }, &settings,
				    BPF_ANY);
}

static bool attach(struct uprobe_feed *self, const char *program,
		   const char *path, size_t function)
{
	const struct bpf_uprobe_opts options = {
		.sz = sizeof(options),
		.bpf_cookie = functions[function].call,
		.retprobe = !strcmp(program, "on_return"),
		.func_name = functions[function].name,
	};
	struct bpf_link *link = bpf_program__attach_uprobe_opts(
		bpf_object__find_program_by_name(self->object, program),
		self->pid, path, 0, &options);

	if (!link)
		return false;
	self->links = xgrow(self->links, &self->links_capacity,
			    self->nr_links + 1, sizeof(void *));
	self->links[self->nr_links++] = link;
	return true;
}

/* The return comes first, so that no call is left open. */
static void attach_file(struct uprobe_feed *self, const char *name)
{
	char path[PATH_MAX + 32];

	snprintf(path, sizeof(path), "/proc/%d/root%s", self->pid, name);
	for (size_t i = 0; i < ARRAY_SIZE(functions); i++)
		if (functions[i].call >= CALL_FREE)
			attach(self, "on_release", path, i);
		else if (attach(self, "on_return", path, i))
			attach(self, "on_allocate", path, i);
}

static bool may_hold_allocator(const char *path)
{
	const char *name = basename(path);

	return !strncmp(name, "libc.so", 7) || !strncmp(name, "libc-", 5) ||
	       !strncmp(name, "ld-musl", 7) || strstr(name, "malloc");
}

/* The first file of code is the program, which may have its own. */
static bool attach_files(struct uprobe_feed *self)
{
	struct proc_text text = { 0 };
	struct proc_mapping mapping;
	ino_t last = 0;

	proc_read_text(self->maps, &text);
	for (char *cursor = text.text; proc_next_mapping(&cursor, &mapping);)
		if (mapping.protection & MST_PROT_EXEC && mapping.inode &&
		    mapping.inode != last &&
		    (!last || may_hold_allocator(mapping.path))) {
			attach_file(self, mapping.path);
			last = mapping.inode;
		}
	free(text.text);
	return self->nr_links;
}

static bool set_up(struct uprobe_feed *self, bool allow_seccomp,
		   struct source_reason *why)
{
	struct proc_status status;

	/* From Linux 6.11 on, a return probe makes a system call. */
	if (proc_status(self->pid, &status) && status.seccomp_filters &&
	    !allow_seccomp)
		return source_refuse(
			why,
			"its seccomp filter might kill the process for a probe: see --allow-seccomp");
	if (!load(self))
		return source_refuse(
			why,
			"loading the probes failed (%s): they need root and Linux 5.15",
			strerror(errno));
	follow_program(self);
	return (self->snapshots && attach_files(self)) ||
	       source_refuse(why, "no malloc could be probed: %s",
			     strerror(errno));
}

struct heap_feed *uprobe_feed_open(const struct source_request *request,
				   struct sink *sink, struct source_reason *why)
{
	struct uprobe_feed *self = xcalloc(1, sizeof(*self));

	*self = (struct uprobe_feed){
		{ drain, close_feed }, sink, request->pid, .maps = -1
	};
	if (set_up(self, request->allow_seccomp, why))
		return &self->feed;
	close_feed(&self->feed);
	return NULL;
}
