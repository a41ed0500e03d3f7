// SPDX-License-Identifier: GPL-2.0
/* The files of GS Patterns, byte for byte. */
#include <endian.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "msctl/addr2line.h"
#include "msctl/commands.h"
#include "msctl/patterns.h"
#include "msctl/reading.h"
#include "msctl/writing.h"
#include "patterns/compat.h"
#include "util/alloc.h"

#define CHUNK 8192
#define SUFFIX_SIZE 32

/* The .sbin of a pattern, from which its part of the suite is then made. */
struct indices {
	FILE *file;
	size_t count;
	uint64_t chunk[CHUNK];
};

struct job {
	const struct pattern_request *request;
	struct compat compat;
	char prefix[PATH_MAX];
	struct compat_pc *chosen[2 * COMPAT_TOP];
	size_t nr_chosen;
};

struct path {
	char text[PATH_MAX + SUFFIX_SIZE];
};

static struct path path_of(const struct job *job, const char *suffix)
{
	struct path path;

	snprintf(path.text, sizeof(path.text), "%s%s", job->prefix, suffix);
	return path;
}

static bool is_load(const struct compat_pc *pc)
{
	return pc->site->kind == MST_LOAD;
}

static struct path sbin_path(const struct job *job, const struct compat_pc *pc)
{
	char suffix[SUFFIX_SIZE];

	snprintf(suffix, sizeof(suffix), ".%c.%03d.%02" PRIu32 "B.sbin",
		 is_load(pc) ? 'g' : 's', pc->rank, pc->site->size);
	return path_of(job, suffix);
}

/* The suite's name less ".json", or else the trace's less every ".gz". */
static void set_prefix(struct job *job)
{
	const char *output = job->request->output;
	char *at;

	snprintf(job->prefix, sizeof(job->prefix), "%s",
		 output ?: job->request->path);
	while (!output && (at = strstr(job->prefix, ".gz")))
		memmove(at, at + strlen(".gz"), strlen(at + strlen(".gz")) + 1);
	at = strrchr(job->prefix, '.');
	if (output && at && !strcmp(at, ".json"))
		*at = 0;
}

static bool first_pass(struct job *job, struct reading *reading)
{
	const struct mst_record *record;

	while ((record = reading_next(reading)))
		if (record->type == MST_RECORD_WINDOW)
			compat_feed(&job->compat, record->window);
	compat_end_pass(&job->compat);
	if (!reading->failed && job->compat.lacks_sizes)
		message("%s has accesses of no size, which GS Patterns refuses; leave out --compat",
			reading->path);
	return !reading->failed && !job->compat.lacks_sizes;
}

static char *own_line(const struct mst_site *site, bool has_lines)
{
	/* So GS Patterns has it when the binary is missing, and it keeps all. */
	if (!has_lines)
		return xstrdup("");
	return xasprintf("%s:%" PRIu32, site->line ? site->file ?: "??" : "??",
			 site->line);
}

static bool find_lines(struct job *job)
{
	const struct compat *compat = &job->compat;
	const char *binary = job->request->input.binary;
	size_t nr_loads = compat->nr_scored[MST_LOAD];
	size_t count = nr_loads + compat->nr_scored[MST_STORE];
	struct compat_pc **pcs = xcalloc(count, sizeof(void *));
	uint64_t *addresses = xcalloc(count, sizeof(*addresses));
	char **lines = xcalloc(count, sizeof(*lines));
	bool has_lines = mst_get_module(compat->trace, 0), is_named = !count;
	bool ok;

	for (size_t i = 0; i < count; i++) {
		pcs[i] = i < nr_loads ? compat->scored[MST_LOAD][i] :
					compat->scored[MST_STORE][i - nr_loads];
		addresses[i] = pcs[i]->site->ip;
	}
	ok = !binary || run_addr2line(binary, addresses, count, lines);
	for (size_t i = 0; i < count; i++) {
		pcs[i]->line =
			binary ? lines[i] : own_line(pcs[i]->site, has_lines);
		is_named |= !ok || *pcs[i]->line != '?';
	}
	if (!is_named)
		message("no candidate has a source line, for which GS Patterns needs -g and -no-pie; leave out --compat");
	free(lines);
	free(addresses);
	free(pcs);
	return ok;
}

static void flush_indices(struct indices *indices)
{
	fwrite(indices->chunk, sizeof(uint64_t), indices->count, indices->file);
	indices->count = 0;
}

static void put_index(void *output, uint64_t index)
{
	struct indices *indices = output;

	indices->chunk[indices->count++] = htole64(index);
	if (indices->count == CHUNK)
		flush_indices(indices);
}

static bool read_again(struct job *job)
{
	const char *path = job->request->path;
	const struct mst_record *record;
	struct reading reading;
	struct stat status;

	if (!strcmp(path, "-") || stat(path, &status) ||
	    S_ISFIFO(status.st_mode)) {
		message("a pipe cannot be read twice, and this one holds more than --memory; name a file");
		return false;
	}
	if (!reading_open(&reading, path, NULL, false))
		return false;
	while ((record = reading_next(&reading)))
		if (record->type == MST_RECORD_WINDOW)
			compat_collect(&job->compat, record->window);
	reading_close(&reading);
	return !reading.failed;
}

static bool cannot_write(const struct job *job, const struct compat_pc *pc)
{
	message("cannot write %s: %s; choose another file with -o",
		names_stdout(job->request->output) ? "a temporary file" :
						     sbin_path(job, pc).text,
		strerror(errno));
	return false;
}

static bool write_sbins(struct job *job)
{
	for (size_t i = 0; i < job->nr_chosen; i++) {
		struct compat_pc *pc = job->chosen[i];
		struct indices *indices = xcalloc(1, sizeof(*indices));

		pc->put = put_index;
		pc->output = indices;
		indices->file = names_stdout(job->request->output) ?
					tmpfile() :
					fopen(sbin_path(job, pc).text, "w+e");
		if (!indices->file)
			return cannot_write(job, pc);
		if (!job->compat.is_too_long)
			compat_unpack(pc);
	}
	if (job->compat.is_too_long && job->nr_chosen && !read_again(job))
		return false;
	for (size_t i = 0; i < job->nr_chosen; i++) {
		struct indices *indices = job->chosen[i]->output;

		flush_indices(indices);
		if (fseek(indices->file, 0, SEEK_SET) || ferror(indices->file))
			return cannot_write(job, job->chosen[i]);
	}
	return true;
}

static void close_sbins(struct job *job, bool failed)
{
	for (size_t i = 0; i < job->nr_chosen; i++) {
		struct indices *indices = job->chosen[i]->output;

		if (indices && indices->file) {
			fclose(indices->file);
			if (failed && !names_stdout(job->request->output))
				remove(sbin_path(job, job->chosen[i]).text);
		}
		free(indices);
	}
}

static void copy_indices(FILE *out, struct indices *indices)
{
	size_t count;

	for (const char *comma = "";
	     (count = fread(indices->chunk, sizeof(uint64_t), CHUNK,
			    indices->file));
	     comma = ",") {
		for (size_t i = 0; i < count; i++)
			indices->chunk[i] = le64toh(indices->chunk[i]);
		fputs(comma, out);
		write_indices(out, indices->chunk, count);
	}
}

static void print_suite(FILE *out, const struct job *job)
{
	fputs("[ ", out);
	for (size_t i = 0; i < job->nr_chosen; i++) {
		fprintf(out, "%s {\"kernel\":\"%s\", \"pattern\":[",
			i ? ",\n" : "",
			is_load(job->chosen[i]) ? "Gather" : "Scatter");
		copy_indices(out, job->chosen[i]->output);
		fputs("], \"count\":1}", out);
	}
	fputs(" ]", out);
}

static void print_table(FILE *out, const struct job *job)
{
	fputs("#iaddr, sourceline, type size bytes, g/s, nindices, final percentage of g/s\n",
	      out);
	for (size_t i = 0; i < job->nr_chosen; i++) {
		const struct compat_pc *pc = job->chosen[i];

		fprintf(out,
			"0x%" PRIx64 ",%s,%" PRIu32 ",%c,%" PRIu64 ",%6.3f\n",
			pc->site->ip, pc->line, pc->site->size,
			is_load(pc) ? 'G' : 'S', pc->count, pc->percent);
	}
}

static bool write_file(const struct job *job, const char *name,
		       void (*print)(FILE *out, const struct job *job))
{
	struct output output;
	FILE *out = writing_open_text(&output, name);

	if (!out)
		return false;
	print(out, job);
	return writing_close_text(&output, out, false) == EXIT_SUCCESS;
}

static bool write_files(struct job *job)
{
	const char *output = job->request->output;
	struct path suite = path_of(job, ".json");

	job->nr_chosen = compat_choose(&job->compat, job->chosen);
	if (!write_sbins(job) ||
	    !write_file(job, output ?: suite.text, print_suite))
		return false;
	if (names_stdout(output))
		return true;
	if (!write_file(job, path_of(job, ".txt").text, print_table))
		return false;
	printf("%zu pattern%s in %s\n", job->nr_chosen,
	       job->nr_chosen == 1 ? "" : "s", output ?: suite.text);
	return true;
}

int write_as_gs_patterns(const struct pattern_request *request)
{
	struct job job = { .request = request };
	struct reading reading;
	bool ok;

	if (!request->output && !strcmp(request->path, "-"))
		return usage_error(
			"patterns",
			"--compat names its files after the trace; with stdin, name the suite with -o");
	if (!reading_open(&reading, request->path, NULL, true))
		return EXIT_FAILURE;
	set_prefix(&job);
	compat_begin(&job.compat, reading.reader, request->options.memory);
	ok = first_pass(&job, &reading) && find_lines(&job) &&
	     write_files(&job);
	close_sbins(&job, !ok);
	compat_free(&job.compat);
	reading_close(&reading);
	return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
