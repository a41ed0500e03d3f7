// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "replay/session.h"
#include "util/alloc.h"
#include "util/room.h"
#include "util/words.h"

#define MIB (UINT64_C(1) << 20)
#define CLOCK_TICK 1e-9

const char *const backend_names[NR_BACKENDS] = { NULL, "serial", "openmp",
						 "cuda" };

static bool start_backend(struct session *session, struct failure *failure)
{
	struct settings *settings = &session->settings;
	struct engine *engine = &session->engine;

	engine->operations = &cpu_operations;
	engine->shared_memory = settings->shared_memory;
	team_init(&engine->team, session->ranks.cpus, !settings->is_unpinned);
	switch (settings->backend) {
	case BACKEND_CUDA:
		return engine_use_gpu(engine, session->ranks.host.number,
				      failure);
	case BACKEND_OPENMP:
		return team_use_openmp(&engine->team, failure);
	case BACKEND_DEFAULT:
		settings->backend = team_use_openmp(&engine->team, failure) ?
					    BACKEND_OPENMP :
					    BACKEND_SERIAL;
		return engine->team.openmp || settings->threads <= 1;
	default:
		return true;
	}
}

bool session_start(struct session *session, struct failure *failure)
{
	struct settings *settings = &session->settings;
	const struct team *team = &session->engine.team;
	uint64_t of_host = memory_of_host() / session->ranks.host.count, own;

	if (!start_backend(session, failure))
		return false;
	own = memory_of_process();
	session->memory = MIN(of_host, own);
	settings->threads = settings->threads ?
				    MIN(settings->threads, team->max_threads) :
				    team->default_threads;
	if (settings->sweep.axis == AXIS_THREADS)
		return sweep_limit(&settings->sweep,
				   settings->sweep.count ? team->max_threads :
							   settings->threads,
				   "use -b openmp, and raise OMP_NUM_THREADS",
				   failure);
	if (settings->sweep.axis == AXIS_RANKS)
		return (session->ranks.mpi ||
			refuse(failure,
			       "a sweep over ranks needs MPI; start msctl with mpirun or srun")) &&
		       sweep_limit(&settings->sweep, session->ranks.world.count,
				   "start more ranks", failure);
	return true;
}

size_t session_steps(const struct session *session)
{
	return session->settings.sweep.count ?: 1;
}

static bool fits(const struct job *job, uint64_t memory, const char *kind,
		 struct failure *failure)
{
	return job_memory(job) <= (double)memory ||
	       refuse(failure,
		      "its arrays need %s, but only %s of %s is available; lower count, delta or boundary",
		      words_bytes(job_memory(job)).text,
		      words_bytes(memory).text, kind);
}

/* Leaves a job of no threads to a rank that has no part. */
static bool plan(const struct session *session, const struct config *config,
		 size_t step, struct outcome *outcome, struct pattern store[2],
		 struct failure *failure)
{
	const struct settings *settings = &session->settings;
	uint64_t value = settings->sweep.values[step], memory = session->memory;
	enum axis axis = settings->sweep.axis;
	int rank = session->ranks.world.number;
	struct work work = work_of(config);

	*outcome = (struct outcome){
		.config = config,
		.sweep_value = value,
		.length = axis == AXIS_SIZE ? value : work.length,
		.count = axis == AXIS_COUNT ? value : work.count,
		.threads = axis == AXIS_THREADS ? (int)value :
						  (int)settings->threads,
		.ranks = axis == AXIS_RANKS ? (int)value :
					      session->ranks.world.count,
	};
	work.count = outcome->count;
	if (!work_resize(&work, outcome->length, store, memory, failure))
		return false;
	memory -= MIN(memory, (store[0].capacity + store[1].capacity) *
				      sizeof(uint64_t));
	if (settings->is_strong && rank < outcome->ranks)
		work_partition(&work, rank, outcome->ranks);
	if (rank >= outcome->ranks || !work.count)
		return true;
	return job_plan(&outcome->job, &work, &settings->tuning,
			outcome->threads, failure) &&
	       fits(&outcome->job, memory, "memory", failure) &&
	       (!session->engine.cuda ||
		fits(&outcome->job, session->engine.device.free_bytes,
		     "GPU memory", failure));
}

static void clear_store(struct pattern store[2])
{
	pattern_clear(&store[0]);
	pattern_clear(&store[1]);
}

bool session_admit(const struct session *session, const struct config *config,
		   struct failure *failure)
{
	bool good = true;

	for (size_t step = 0; good && step < session_steps(session); step++) {
		struct pattern store[2] = { 0 };
		struct outcome outcome;

		good = plan(session, config, step, &outcome, store, failure);
		clear_store(store);
	}
	return good;
}

/* A rank that is idle or has failed still keeps every appointment. */
static bool time_runs(struct session *session, struct outcome *outcome,
		      double *seconds, struct failure *failure)
{
	struct engine *engine = &session->engine;
	struct job job = outcome->job;
	bool is_idle = !job.threads, good;

	engine->block_threads = outcome->config->local_work_size;
	good = is_idle || (job_open(&job, failure) &&
			   engine->operations->prepare(engine, &job, failure));
	for (int64_t run = 0; run < outcome->config->runs; run++) {
		ranks_barrier(&session->ranks);
		if (good && !is_idle)
			good = engine->operations->run(engine, &job,
						       &seconds[run], failure);
	}
	/* Or one rank's check would disturb another's last run. */
	ranks_barrier(&session->ranks);
	if (good && !is_idle) {
		good = engine->operations->finish(engine, &job, failure);
		outcome->loop_name = engine->loop_name;
	}
	job_close(&job);
	return ranks_agree(&session->ranks, good, failure);
}

/* Fills in the time of each run, and returns the best. @all is by rank, then run. */
static size_t combine_runs(struct outcome *outcome, const double *all,
			   bool is_strong)
{
	size_t runs = outcome->config->runs, best = 0;
	double *combined = xcalloc(runs, sizeof(*combined));

	for (size_t run = 0; run < runs; run++) {
		double sum = 0, slowest = 0;

		for (int rank = 0; rank < outcome->ranks; rank++) {
			sum += all[rank * runs + run];
			slowest = fmax(slowest, all[rank * runs + run]);
		}
		combined[run] = fmax(is_strong ? slowest : sum / outcome->ranks,
				     CLOCK_TICK);
		if (combined[run] < combined[best])
			best = run;
	}
	outcome->run_seconds = combined;
	outcome->seconds = combined[best];
	return best;
}

static double megabytes_per_second(uint64_t bytes, double seconds)
{
	return bytes / fmax(seconds, CLOCK_TICK) / 1e6;
}

static void summarise(const struct session *session, struct outcome *outcome,
		      const double *own_seconds)
{
	size_t runs = outcome->config->runs;
	uint64_t own_bytes = work_bytes(&outcome->job.work);
	uint64_t *bytes =
		ranks_exchange(&session->ranks, &own_bytes, sizeof(own_bytes));
	double *all = ranks_exchange(&session->ranks, own_seconds,
				     runs * sizeof(*all));
	size_t best = combine_runs(outcome, all, session->settings.is_strong);

	outcome->by_rank = xcalloc(outcome->ranks, sizeof(*outcome->by_rank));
	for (int rank = 0; rank < outcome->ranks; rank++) {
		double seconds = all[rank * runs + best];

		outcome->by_rank[rank] =
			(struct rank_figures){ bytes[rank], seconds,
					       megabytes_per_second(bytes[rank],
								    seconds) };
		outcome->bytes += bytes[rank];
		outcome->bandwidth += outcome->by_rank[rank].bandwidth;
	}
	/* One piece of work is done only when its slowest part is. */
	if (session->settings.is_strong)
		outcome->bandwidth =
			megabytes_per_second(outcome->bytes, outcome->seconds);
	free(bytes);
	free(all);
}

bool session_measure(struct session *session, const struct config *config,
		     size_t step, struct outcome *outcome,
		     struct failure *failure)
{
	double *seconds = xcalloc(config->runs, sizeof(*seconds));
	struct pattern store[2] = { 0 };
	bool good = plan(session, config, step, outcome, store, failure);

	good = ranks_agree(&session->ranks, good, failure) &&
	       time_runs(session, outcome, seconds, failure);
	if (good)
		summarise(session, outcome, seconds);
	clear_store(store);
	free(seconds);
	return good;
}

/* STREAM wants each array four times as large as all the last-level caches. */
static uint64_t stream_array_bytes(const struct session *session)
{
	uint64_t cache = memory_of_cache();
	uint64_t of_host = MAX(256 * MIB, 4 * cache);
	int sharers = session->engine.cuda ? 1 : session->ranks.host.count;

	if (session->settings.stream_bytes)
		return session->settings.stream_bytes / sharers;
	return MAX(of_host / sharers, 16 * MIB * session->settings.threads);
}

bool session_stream(struct session *session, double *bandwidth,
		    uint64_t *array_bytes, struct failure *failure)
{
	static const char row[] = "UNIFORM:512:1:NR";
	struct session plain = *session;
	struct outcome outcome;
	struct config copy;
	uint64_t row_bytes;
	bool good;

	plain.settings =
		(struct settings){ .threads = session->settings.threads,
				   .tuning.block_copy = !session->engine.cuda };
	config_init(&copy);
	copy.kernel = KERNEL_GS;
	good = config_set(&copy, key_find("pattern-gather"), row, UINT64_MAX,
			  failure) &&
	       config_set(&copy, key_find("pattern-scatter"), row, UINT64_MAX,
			  failure);
	row_bytes = copy.delta[ROLE_GATHER] * copy.element_size;
	copy.count = MAX(stream_array_bytes(session) / row_bytes, 1);
	*array_bytes = copy.count * row_bytes;
	if (good && 2.0 * *array_bytes > session->memory)
		good = refuse(
			failure,
			"its two arrays need %s, but only %s of memory is available; lower --stream-size, or give --stream=MB/s",
			words_bytes(2.0 * *array_bytes).text,
			words_bytes(session->memory).text);
	good = ranks_agree(&session->ranks, good, failure) &&
	       session_measure(&plain, &copy, 0, &outcome, failure);
	if (good) {
		*bandwidth = outcome.bandwidth;
		outcome_clear(&outcome);
	}
	config_clear(&copy);
	return good || refuse_at(failure, "--stream");
}

void outcome_clear(struct outcome *outcome)
{
	free(outcome->run_seconds);
	free(outcome->by_rank);
}
