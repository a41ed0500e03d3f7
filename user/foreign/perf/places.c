// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <limits.h>
#include <linux/fs.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "decode/pt_decoder.h"
#include "foreign/perf/feature.h"
#include "foreign/perf/places.h"
#include "util/alloc.h"

#define KERNEL_PID UINT32_MAX
/* Samples and trace may follow an exit, so it waits for this many more. */
#define NR_EXITS 1024
#define NR_RECENT 1024

/* What a mapped_file's data points at. */
struct code_file {
	uint64_t generation; /* of its inode; 0 if unknown */
	struct ptwrite_table table;
	struct code_file *next;
};

struct exit {
	uint32_t pid;
	uint32_t tid;
	uint32_t space; /* 0 for none */
};

/* Spares most samples the search for their mapping and their site. */
struct recent_site {
	uint64_t ip;
	uint64_t epoch;
	uint32_t space;
	uint32_t traits;
	uint32_t id;
};

struct perf_places {
	struct foreign *in;
	const struct perf_header *header;
	struct spaces *spaces;
	struct code_file *files;
	uint32_t kernel_module;
	bool used_binary;
	size_t nr_unmatched;
	const char *first_unmatched;
	struct exit exits[NR_EXITS];
	size_t nr_exits;
	uint64_t epoch; /* counts changes to mapped code */
	struct recent_site recent[NR_RECENT];
};

struct perf_places *perf_places_new(struct foreign *in,
				    const struct perf_header *header)
{
	struct perf_places *places = xcalloc(1, sizeof(*places));

	places->in = in;
	places->header = header;
	places->spaces = spaces_new();
	places->kernel_module = MST_NO_ID;
	return places;
}

void perf_places_free(struct perf_places *places)
{
	while (places->files) {
		struct code_file *file = places->files;

		places->files = file->next;
		if (PTW_SUPPORTED)
			ptwrite_table_free(&file->table);
		free(file);
	}
	spaces_free(places->spaces);
	free(places);
}

/* Processes */

static struct code_file *code_file_of(struct perf_places *places,
				      struct mapped_file *mapped)
{
	struct code_file *file = mapped->data;

	if (!file) {
		mapped->data = file = xcalloc(1, sizeof(*file));
		file->next = places->files;
		places->files = file;
	}
	return file;
}

static void add_mapping(struct perf_places *places,
			const struct perf_record *record)
{
	struct address_space *space = spaces_get(places->spaces, record->pid);
	const struct perf_mmap *map = &record->mmap;
	struct file_identity identity = {
		.path = map->path,
		.device = map->device,
		.inode = map->inode,
		.build_id_size = map->build_id.size,
	};
	struct mapping mapping = { map->start, map->start + map->length,
				   map->offset, map->protection, NULL };
	struct mst_event event;

	if (map->build_id.size)
		memcpy(identity.build_id, map->build_id.data,
		       map->build_id.size);
	mapping.file = spaces_file(places->spaces, &identity);
	if (map->protection & MST_PROT_EXEC) {
		code_file_of(places, mapping.file)->generation =
			map->generation;
		places->epoch++;
	}
	space_map(space, &mapping);
	if (space->announced && mapping.start < mapping.end) {
		event = space_mapping_event(space, &mapping, record->time);
		foreign_add_event(places->in, &event);
	}
}

static void add_exit(struct perf_places *places,
		     const struct perf_record *record)
{
	struct exit *slot = &places->exits[places->nr_exits++ % NR_EXITS];
	struct address_space *space = spaces_find(places->spaces, slot->pid);

	if (space && space->id == slot->space)
		spaces_exit(places->spaces, slot->pid, slot->tid);
	space = spaces_find(places->spaces, record->pid);
	*slot = (struct exit){ record->pid, record->tid,
			       space ? space->id : 0 };
}

void perf_places_apply(struct perf_places *places,
		       const struct perf_record *record)
{
	if (record->pid == KERNEL_PID)
		return;
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		add_mapping(places, record);
		break;
	case PERF_RECORD_COMM:
		spaces_comm(places->spaces, record->pid, record->tid,
			    record->comm.name, record->comm.exec);
		break;
	case PERF_RECORD_FORK:
		/* perf makes these up for what ran before it, mappings too. */
		if (!(record->misc & PERF_RECORD_MISC_FORK_EXEC))
			spaces_fork(places->spaces, record->pid, record->tid,
				    record->task.parent_pid);
		break;
	case PERF_RECORD_EXIT:
		add_exit(places, record);
		break;
	}
}

struct address_space *perf_places_space(struct perf_places *places,
					uint32_t pid, uint64_t time)
{
	struct address_space *space = spaces_get(places->spaces, pid);
	struct mst_event event;

	if (space->announced)
		return space;
	space->announced = true;
	event = space_process_event(space, time);
	event.process.host = places->in->info.host;
	foreign_add_event(places->in, &event);
	for (size_t i = 0; i < space->nr_mappings; i++) {
		event = space_mapping_event(space, &space->mappings[i], time);
		foreign_add_event(places->in, &event);
	}
	return space;
}

/* Files */

/* What the recording knows of a file. */
struct wanted {
	struct mst_module module;
	uint64_t inode;
	struct code_file *code;
};

/* Older versions of perf pad a short id with zeros. */
static bool has_build_id(struct symbol_file *file,
			 const struct mst_module *wanted)
{
	uint8_t ids[2][PERF_BUILD_ID_MAX] = { 0 };
	struct mst_module found;

	symbol_describe(file, &found);
	if (!found.build_id_size)
		return false;
	memcpy(ids[0], wanted->build_id, wanted->build_id_size);
	memcpy(ids[1], found.build_id,
	       found.build_id_size < PERF_BUILD_ID_MAX ? found.build_id_size :
							 PERF_BUILD_ID_MAX);
	return !memcmp(ids[0], ids[1], PERF_BUILD_ID_MAX);
}

/* A linker's new output often gets the old one's inode, but not its generation. */
static bool has_inode(int fd, const struct wanted *wanted)
{
	unsigned int generation[2] = {
		0
	}; /* an int, or by its number a long */
	struct stat status;

	if (fstat(fd, &status) || status.st_ino != wanted->inode)
		return false;
	return !wanted->code->generation ||
	       ioctl(fd, FS_IOC_GETVERSION, generation) ||
	       generation[0] == wanted->code->generation;
}

/* NULL unless @path is the file. Without a build id, @vouched will do. */
static struct symbol_file *try_file(const char *path,
				    const struct wanted *wanted, bool vouched)
{
	struct symbol_file *file;
	struct stat status;
	int fd;

	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return NULL;
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0)
		return NULL;
	file = symbol_open(fcntl(fd, F_DUPFD_CLOEXEC, 0), path);
	if (wanted->module.build_id_size ? has_build_id(file, &wanted->module) :
					   vouched || has_inode(fd, wanted)) {
		if (PTW_SUPPORTED)
			ptwrite_table_load(&wanted->code->table, fd);
	} else {
		symbol_close(file);
		file = NULL;
	}
	close(fd);
	return file;
}

/* `perf record` keeps a copy of each sampled file, and `perf archive` moves them. */
static struct symbol_file *try_cache(const struct wanted *wanted)
{
	const struct mst_module *module = &wanted->module;
	char hex[2 * PERF_BUILD_ID_MAX + 1], path[PATH_MAX];
	const char *home = getenv("HOME");

	if (!home || !module->build_id_size)
		return NULL;
	for (size_t i = 0; i < module->build_id_size; i++)
		sprintf(hex + 2 * i, "%02x", module->build_id[i]);
	snprintf(path, sizeof(path), "%s/.debug/.build-id/%.2s/%s/elf", home,
		 hex, hex + 2);
	return try_file(path, wanted, false);
}

static struct symbol_file *find_file(struct perf_places *places,
				     const struct wanted *wanted)
{
	const char *binary = places->in->binary, *path = wanted->module.path;
	struct symbol_file *file = NULL;

	if (binary)
		file = try_file(binary, wanted,
				!strcmp(basename(binary), basename(path)));
	places->used_binary |= file != NULL;
	if (file || *path != '/')
		return file;
	file = try_file(path, wanted, false);
	if (!file)
		file = try_cache(wanted);
	if (!file && !places->nr_unmatched++)
		places->first_unmatched = path;
	return file;
}

static uint32_t add_module(struct perf_places *places,
			   struct mapped_file *mapped)
{
	const struct file_identity *identity = &mapped->identity;
	const struct perf_build_id *listed =
		perf_feature_build_id(places->header, identity->path);
	struct wanted wanted = {
		.module = { identity->path, identity->build_id,
			    identity->build_id_size },
		.inode = identity->inode,
		.code = code_file_of(places, mapped),
	};

	if (listed && !identity->build_id_size) {
		wanted.module.build_id = listed->bytes;
		wanted.module.build_id_size = listed->size;
	}
	return foreign_add_module(places->in, &wanted.module,
				  find_file(places, &wanted));
}

const struct mapping *perf_places_locate(struct perf_places *places,
					 struct address_space *space,
					 struct foreign_site *site)
{
	const struct mapping *mapping = space_find(space, site->ip);

	site->module = MST_NO_ID;
	if (!mapping || !*mapping->file->identity.path)
		return NULL;
	if (mapping->file->module == MST_NO_ID)
		mapping->file->module = add_module(places, mapping->file);
	site->module = mapping->file->module;
	site->offset = mapping_file_offset(mapping, site->ip);
	return mapping;
}

static void locate_in_kernel(struct perf_places *places,
			     struct foreign_site *site)
{
	static const struct mst_module kernel = { .path = "[kernel]" };

	if (places->kernel_module == MST_NO_ID)
		places->kernel_module =
			foreign_add_module(places->in, &kernel, NULL);
	site->module = places->kernel_module;
	site->offset = site->ip;
}

uint32_t perf_places_site(struct perf_places *places,
			  struct address_space *space, uint64_t ip,
			  uint32_t size, enum mst_kind kind, bool in_kernel)
{
	uint32_t traits = size << 2 | kind << 1 | in_kernel;
	struct recent_site *recent =
		&places->recent[mix64(ip + space->id) % NR_RECENT];
	struct foreign_site site;

	if (recent->ip == ip && recent->space == space->id &&
	    recent->traits == traits && recent->epoch == places->epoch)
		return recent->id;
	site = (struct foreign_site){ .ip = ip, .size = size, .kind = kind };
	/* The mode is that of the interrupt, which may have come late. */
	if (!perf_places_locate(places, space, &site) && in_kernel)
		locate_in_kernel(places, &site);
	*recent = (struct recent_site){ ip, places->epoch, space->id, traits,
					foreign_add_site(places->in, &site) };
	return recent->id;
}

const struct ptwrite_table *perf_places_table(const struct mapping *mapping)
{
	const struct code_file *file = mapping->file->data;

	return file->table.nr_sites ? &file->table : NULL;
}

void perf_places_finish(struct perf_places *places)
{
	char name[128] = "";

	if (spaces_overflowed(places->spaces))
		foreign_warn(places->in, SPACES_OVERFLOW);
	if (places->in->binary && !places->used_binary) {
		foreign_warn(
			places->in,
			"%s was not used, as no sampled file has its build id (or, lacking one, its name); give the file that was recorded",
			places->in->binary);
	} else if (places->nr_unmatched) {
		perf_copy_printable(name, sizeof(name),
				    basename(places->first_unmatched));
		foreign_warn(
			places->in,
			"no symbols for %s%s, as the recorded build is not here; name a copy with 'msctl import --binary'",
			name, places->nr_unmatched > 1 ? " and others" : "");
	}
}
