// SPDX-License-Identifier: GPL-2.0
#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "msctl/commands.h"
#include "msctl/replay_options.h"
#include "msctl/sizes.h"
#include "replay/variant.h"
#include "util/alloc.h"

#define DEFAULT_PREFETCH 64
#define PREFETCH_MAX (1 << 20)
/* Spatter's manual still names a suite so. */
#define FILE_PREFIX "FILE="

enum {
	OPTION_ATOMIC_WRITES = 256,
	OPTION_BLOCK_COPY,
	OPTION_DENSE_BUFFERS,
	OPTION_ELEMENT_SIZE,
	OPTION_FENCE,
	OPTION_JSON,
	OPTION_MACHINE,
	OPTION_NO_HUGE_PAGES,
	OPTION_NO_MPI,
	OPTION_NO_PIN,
	OPTION_PLOT,
	OPTION_PREFETCH,
	OPTION_SCALING,
	OPTION_SET,
	OPTION_SHARED_DENSE,
	OPTION_SIMD,
	OPTION_STREAM,
	OPTION_STREAM_SIZE,
	OPTION_SWEEP,
};

static const char short_options[] =
	":ab:cd:e:f:g:hj:k:l:m:n:o:p:r:s::t:u:v:w:x:y:z:";

static const struct option long_options[] = {
	{ "aggregate", no_argument, NULL, 'a' },
	{ "atomic-thread-fence", no_argument, NULL, OPTION_FENCE },
	{ "atomic-writes", no_argument, NULL, OPTION_ATOMIC_WRITES },
	{ "backend", required_argument, NULL, 'b' },
	{ "block-copy", no_argument, NULL, OPTION_BLOCK_COPY },
	{ "boundary", required_argument, NULL, 'e' },
	{ "compress", no_argument, NULL, 'c' },
	{ "count", required_argument, NULL, 'l' },
	{ "delta", required_argument, NULL, 'd' },
	{ "delta-gather", required_argument, NULL, 'x' },
	{ "delta-scatter", required_argument, NULL, 'y' },
	{ "dense-buffers", no_argument, NULL, OPTION_DENSE_BUFFERS },
	{ "element-size", required_argument, NULL, OPTION_ELEMENT_SIZE },
	{ "file", required_argument, NULL, 'f' },
	{ "help", no_argument, NULL, 'h' },
	{ "json", no_argument, NULL, OPTION_JSON },
	{ "kernel", required_argument, NULL, 'k' },
	{ "local-work-size", required_argument, NULL, 'z' },
	{ "machine", required_argument, NULL, OPTION_MACHINE },
	{ "name", required_argument, NULL, 'n' },
	{ "no-huge-pages", no_argument, NULL, OPTION_NO_HUGE_PAGES },
	{ "no-mpi", no_argument, NULL, OPTION_NO_MPI },
	{ "no-pin", no_argument, NULL, OPTION_NO_PIN },
	{ "omp-threads", required_argument, NULL, 't' },
	{ "op", required_argument, NULL, 'o' },
	{ "pattern", required_argument, NULL, 'p' },
	{ "pattern-gather", required_argument, NULL, 'g' },
	{ "pattern-scatter", required_argument, NULL, 'u' },
	{ "pattern-size", required_argument, NULL, 'j' },
	{ "plot", required_argument, NULL, OPTION_PLOT },
	{ "prefetch", optional_argument, NULL, OPTION_PREFETCH },
	{ "random", optional_argument, NULL, 's' },
	{ "runs", required_argument, NULL, 'r' },
	{ "scaling", required_argument, NULL, OPTION_SCALING },
	{ "set", required_argument, NULL, OPTION_SET },
	{ "shared-dense", no_argument, NULL, OPTION_SHARED_DENSE },
	{ "shared-memory", required_argument, NULL, 'm' },
	{ "simd", required_argument, NULL, OPTION_SIMD },
	{ "stream", optional_argument, NULL, OPTION_STREAM },
	{ "stream-size", required_argument, NULL, OPTION_STREAM_SIZE },
	{ "sweep", required_argument, NULL, OPTION_SWEEP },
	{ "verbosity", required_argument, NULL, 'v' },
	{ "wrap", required_argument, NULL, 'w' },
	{ 0 },
};

void replay_help(void)
{
	fputs("Usage: msctl replay -f SUITE.json [OPTION...]\n"
	      "       msctl replay [-k KERNEL] -p PATTERN [OPTION...]\n"
	      "       msctl replay --plot OUT.svg RESULTS.json...\n"
	      "Measure the bandwidth of gather and scatter patterns. It takes Spatter's options.\n"
	      "\nWhat to replay (a suite has these as keys, and with -f they are ignored):\n"
	      "  -k, --kernel K           gather (default), scatter, gs, multigather, multiscatter\n"
	      "  -p, --pattern P          0,4,8 or UNIFORM:length:stride[:delta or NR] or\n"
	      "                           MS1:length:positions:gaps or LAPLACIAN:dimensions:order:size\n"
	      "  -g, --pattern-gather P   for gs and multigather\n"
	      "  -u, --pattern-scatter P  for gs and multiscatter\n"
	      "  -d, --delta N            elements between repetitions (8); may be negative\n"
	      "  -x, --delta-gather N, -y, --delta-scatter N  the same, for gs\n"
	      "  -l, --count N            repetitions (1024)\n"
	      "  -w, --wrap N             rows of the dense array (1)\n"
	      "  -r, --runs N             timed runs (10)\n"
	      "  -j, --pattern-size N     keep the first N indices\n"
	      "  -e, --boundary N         take the indices modulo N\n"
	      "  -s[N], --random[=N]      shuffle the repetitions, with seed N\n"
	      "  -n, --name NAME\n"
	      "  -z, --local-work-size N  threads in a GPU's block (1024)\n"
	      "  --element-size BYTES     1, 2, 4, 8 (default), 16, 32 or 64\n"
	      "\nFor every entry:\n"
	      "  -f, --file SUITE         JSON, which may be compressed; - is stdin\n"
	      "  --set KEY=VALUE          override a key, such as nruns=3\n"
	      "  -c, --compress           renumber pages by their first use\n"
	      "\nHow:\n"
	      "  -b, --backend B          openmp (default), serial or cuda\n"
	      "  -t, --omp-threads N      default: every CPU, or OMP_NUM_THREADS\n"
	      "  --simd S                 auto (default), scalar, avx2, avx2-gather or avx512\n"
	      "  --atomic-writes          scatter by atomic exchange\n"
	      "  --atomic-thread-fence    end each run with a release fence\n"
	      "  --shared-dense           threads write one dense array, not one each (--dense-buffers)\n"
	      "  --block-copy             copy neighbouring elements as one block\n"
	      "  --prefetch[=N]           prefetch N accesses ahead (64)\n"
	      "  --no-huge-pages, --no-pin\n"
	      "  --scaling weak|strong    under mpirun or srun, each rank takes the whole pattern or a part\n"
	      "  --no-mpi                 run alone even there\n"
	      "  -m, --shared-memory N    bytes for each block on a GPU; -o, --op N is ignored\n"
	      "\nResults:\n"
	      "  -v, --verbosity N        0 table, 1 banner (default), 2 patterns, 3 arrays and ranks\n"
	      "  -a, --aggregate          changes only labels\n"
	      "  --json                   with every run and their spread\n"
	      "  --sweep AXIS[=VALUES]    threads, ranks, size or count; 1,2,6, or 1k:4M to double\n"
	      "  --stream[=MB/s]          measure STREAM Copy too, or give its figure\n"
	      "  --stream-size BYTES      of each of its arrays (256M or more, to exceed the caches)\n"
	      "  --machine NAME           for results and plots (default: the host's)\n"
	      "  --plot OUT.svg           a sweep's curves, or else bandwidth against STREAM\n"
	      "\nExamples:\n"
	      "  msctl patterns -o app.json; msctl replay -f app.json\n"
	      "  msctl replay -k scatter -p UNIFORM:8:4:NR -l 1048576 --sweep threads --plot threads.svg\n"
	      "  mpirun -n 4 msctl replay -f app.json --scaling strong\n"
	      "  msctl replay -f app.json --stream --json >a.json; msctl replay --plot all.svg a.json b.json\n",
	      stdout);
}

static const char *long_name(int option)
{
	const struct option *known = long_options;

	while (known->name && known->val != option)
		known++;
	return known->name;
}

static void assign(struct replay_request *request, struct assignment assignment)
{
	request->assignments =
		xreallocarray(request->assignments, request->nr_assignments + 1,
			      sizeof(assignment));
	request->assignments[request->nr_assignments++] = assignment;
}

static bool take_override(struct replay_request *request,
			  struct failure *failure)
{
	size_t length = strcspn(optarg, "=");
	const struct key *key;
	char name[32];

	snprintf(name, sizeof(name), "%.*s", (int)length, optarg);
	key = key_find(name);
	if (!key || !optarg[length])
		return refuse(
			failure,
			"give a key of a suite and its value, such as nruns=3");
	assign(request,
	       (struct assignment){ key, optarg + length + 1, "set", true });
	return true;
}

static bool take_number(int64_t *number, int64_t least, int64_t most,
			struct failure *failure)
{
	return parse_bounded(optarg, least, most, number, failure);
}

static bool take_backend(struct settings *settings, struct failure *failure)
{
	for (settings->backend = BACKEND_SERIAL;
	     settings->backend < NR_BACKENDS; settings->backend++)
		if (!strcasecmp(optarg, backend_names[settings->backend]))
			return true;
	return refuse(failure, "use serial, openmp or cuda");
}

static bool take_prefetch(struct tuning *tuning, struct failure *failure)
{
	int64_t distance = DEFAULT_PREFETCH;
	bool good = !optarg || take_number(&distance, 0, PREFETCH_MAX, failure);

	tuning->prefetch = distance;
	return good;
}

static bool take_stream(struct provenance *provenance, struct failure *failure)
{
	int64_t bandwidth = 0;
	bool good = !optarg || take_number(&bandwidth, 1, INT64_MAX, failure);

	provenance->measures_stream = !optarg;
	provenance->stream_bandwidth = bandwidth;
	return good;
}

static bool take_key(struct replay_request *request, int option)
{
	const char *name = option == 'r' ? "nruns" :
			   option == 's' ? "seed" :
					   long_name(option);

	if (option == 'p' && !strncmp(optarg, FILE_PREFIX, strlen(FILE_PREFIX)))
		request->suite_path = optarg + strlen(FILE_PREFIX);
	else
		assign(request,
		       (struct assignment){ key_find(name), optarg,
					    long_name(option), false });
	return true;
}

static bool take_value(struct replay_request *request, int option,
		       struct failure *failure)
{
	struct settings *settings = &request->settings;
	int64_t ignored;

	switch (option) {
	case 'b':
		return take_backend(settings, failure);
	case 'f':
		request->suite_path = optarg;
		return true;
	case 'm':
		return take_number(&settings->shared_memory, 0, INT_MAX,
				   failure);
	case 'o':
		return take_number(&ignored, 0, INT64_MAX, failure);
	case 't':
		return take_number(&settings->threads, 1, INT_MAX, failure);
	case 'v':
		return take_number(&request->printout.verbosity, 0, INT64_MAX,
				   failure);
	case OPTION_MACHINE:
		request->provenance.machine = optarg;
		return true;
	case OPTION_PLOT:
		request->plot_path = optarg;
		return *optarg || refuse(failure, "name a file");
	case OPTION_PREFETCH:
		return take_prefetch(&settings->tuning, failure);
	case OPTION_SCALING:
		settings->is_strong = !strcasecmp(optarg, "strong");
		return settings->is_strong || !strcasecmp(optarg, "weak") ||
		       refuse(failure, "use weak or strong");
	case OPTION_SET:
		return take_override(request, failure);
	case OPTION_SIMD:
		settings->tuning.simd =
			strcasecmp(optarg, "auto") != 0 ? optarg : NULL;
		return variant_find(settings->tuning.simd) ||
		       refuse(failure,
			      "this CPU has no such loops; use auto or scalar");
	case OPTION_STREAM:
		return take_stream(&request->provenance, failure);
	case OPTION_STREAM_SIZE:
		settings->stream_bytes = parse_size(optarg);
		return settings->stream_bytes ||
		       refuse(failure, "give a size such as 512M");
	case OPTION_SWEEP:
		if (settings->sweep.axis)
			return refuse(failure, "sweep one thing at a time");
		return sweep_parse(&settings->sweep, optarg, parse_size,
				   failure);
	default:
		return take_key(request, option);
	}
}

/* Returns false if @option is no such thing. */
static bool take_switch(struct replay_request *request, int option)
{
	struct tuning *tuning = &request->settings.tuning;
	const struct {
		int option;
		bool value;
		bool *flag;
	} switches[] = {
		{ 'a', true, &request->printout.aggregate },
		{ 'c', true, &request->compress },
		{ 'h', true, &request->help },
		{ OPTION_ATOMIC_WRITES, true, &tuning->atomic_writes },
		{ OPTION_BLOCK_COPY, true, &tuning->block_copy },
		{ OPTION_DENSE_BUFFERS, false, &tuning->shared_dense },
		{ OPTION_FENCE, true, &tuning->fence },
		{ OPTION_JSON, true, &request->json },
		{ OPTION_NO_HUGE_PAGES, true, &tuning->small_pages },
		{ OPTION_NO_MPI, true, &request->without_mpi },
		{ OPTION_NO_PIN, true, &request->settings.is_unpinned },
		{ OPTION_SHARED_DENSE, true, &tuning->shared_dense },
	};

	for (size_t i = 0; i < ARRAY_SIZE(switches); i++)
		if (switches[i].option == option) {
			*switches[i].flag = switches[i].value;
			return true;
		}
	return false;
}

static bool names_work(const struct replay_request *request)
{
	return request->suite_path || request->nr_assignments;
}

/* Scripts for Spatter hold "--atomic-writes 1" and "-s 5", and it ignores the number. */
static void take_operands(struct replay_request *request, char **words,
			  size_t count)
{
	for (; count && names_work(request) && **words &&
	       !(*words)[strspn(*words, "0123456789")];
	     count--)
		request->stray_number = *words++;
	request->result_paths = words;
	request->nr_result_paths = count;
}

static int check_combination(const struct replay_request *request)
{
	const struct tuning *tuning = &request->settings.tuning;
	bool has_work = names_work(request);

	if (request->nr_result_paths && (has_work || !request->plot_path))
		return usage_error(
			"replay",
			"unexpected '%s': a suite needs -f, and results need --plot alone",
			*request->result_paths);
	if (!has_work && !request->nr_result_paths)
		return usage_error(
			"replay", "give a suite with -f, or a pattern with -p");
	if (tuning->block_copy &&
	    (tuning->atomic_writes || tuning->prefetch || tuning->simd))
		return usage_error(
			"replay",
			"--block-copy goes with none of --atomic-writes, --prefetch and --simd");
	if (request->settings.backend == BACKEND_CUDA &&
	    (tuning->block_copy || tuning->prefetch || tuning->simd))
		return usage_error(
			"replay",
			"--block-copy, --prefetch and --simd are for the CPU, not -b cuda");
	if (has_work && request->plot_path && !strcmp(request->plot_path, "-"))
		return usage_error(
			"replay",
			"the results go to stdout, so name a file with --plot");
	return 0;
}

int replay_parse(struct replay_request *request, int argc, char **argv)
{
	struct failure failure;
	int option;

	*request = (struct replay_request){ .printout.verbosity = 1 };
	while ((option = getopt_long(argc, argv, short_options, long_options,
				     NULL)) != -1) {
		if (option == '?' || option == ':')
			return option_error(argv, option);
		if (take_switch(request, option) ||
		    take_value(request, option, &failure))
			continue;
		failure_prefix(&failure, "bad --%s '%.60s'", long_name(option),
			       optarg);
		return usage_error("replay", "%s", failure.text);
	}
	take_operands(request, argv + optind, argc - optind);
	if (((request->plot_path && !request->settings.sweep.axis) ||
	     request->settings.stream_bytes) &&
	    !request->provenance.stream_bandwidth)
		request->provenance.measures_stream = true;
	return request->help ? 0 : check_combination(request);
}
