// SPDX-License-Identifier: GPL-2.0
#include <linux/cred.h>
#include <linux/hash.h>
#include <linux/log2.h>
#include <linux/moduleparam.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "cpus.h"
#include "source.h"
#include "turn.h"

#define DEFAULT_RING_SIZE SZ_256K
#define DEFAULT_AUX_SIZE SZ_1M
/* Each running session adds a call to every context switch. */
#define MAX_SESSIONS_PER_USER 256

static unsigned int ring_limit_mb = 1024;
module_param(ring_limit_mb, uint, 0644);
MODULE_PARM_DESC(ring_limit_mb, "MiB that the rings of one user may take");

DEFINE_MUTEX(memsamp_lock);
static DEFINE_XARRAY_ALLOC1(sessions);
static u32 next_id;
static struct memsamp_session *hardware_owner;

u64 memsamp_ring_limit(void)
{
	return (u64)READ_ONCE(ring_limit_mb) * SZ_1M;
}

struct memsamp_session *memsamp_session_next(unsigned long id)
{
	lockdep_assert_held(&memsamp_lock);
	return xa_find(&sessions, &id, ULONG_MAX, XA_PRESENT);
}

int memsamp_source_check(const struct memsamp_source *source, u32 *events,
			 const char **why)
{
	lockdep_assert_held(&memsamp_lock);
	*events = 0;
	if (source->is_hardware && hardware_owner)
		return memsamp_refuse(
			why, -EBUSY,
			"another session has the CPUs' sampling hardware; stop it first");
	return source->probe(events, why);
}

static bool is_area_size(u32 size)
{
	return size >= PAGE_SIZE && is_power_of_2(size);
}

static int settle_areas(struct memsamp_settings *settings, bool uses_aux,
			const char **why)
{
	settings->ring_size = settings->ring_size ?: DEFAULT_RING_SIZE;
	settings->watermark = settings->watermark ?: settings->ring_size / 4;
	if (uses_aux)
		settings->aux_size = settings->aux_size ?: DEFAULT_AUX_SIZE;
	else if (settings->aux_size)
		return memsamp_refuse(why, -EINVAL,
				      "this source has no AUX area");

	if (!is_area_size(settings->ring_size) ||
	    (uses_aux && !is_area_size(settings->aux_size)))
		return memsamp_refuse(
			why, -EINVAL,
			"a ring's size is a power of two, and at least a page");
	if (settings->watermark > settings->ring_size)
		return memsamp_refuse(why, -EINVAL,
				      "the watermark lies beyond the ring");
	return 0;
}

static int settle(struct memsamp_session *session, const char **why)
{
	const struct memsamp_source *source = session->source;
	struct memsamp_settings *settings = &session->settings;
	const char *verdict;
	u32 events;
	int err;

	err = memsamp_source_check(source, &events, &verdict);
	if (err)
		return memsamp_refuse(why, err, verdict);
	if (source->exports_registers && !session->target.privileged)
		return memsamp_refuse(
			why, -EPERM,
			"this source shows registers, so it needs CAP_SYS_PTRACE");
	if (!(events & BIT(settings->event)))
		return memsamp_refuse(why, -EOPNOTSUPP,
				      "this source lacks that event here");
	if (settings->window > source->max_window)
		return memsamp_refuse(why, -EINVAL,
				      "the window is too long for this source");

	settings->window = settings->window ?: source->default_window;
	settings->ratio = settings->ratio ?: 1;
	settings->budget = settings->budget ?: MEMSAMP_BUDGET_DEFAULT;
	return settle_areas(settings, source->uses_aux, why);
}

/* Adds @bytes to the session's rings, if its user may have that much more. */
static int charge(struct memsamp_session *session, u64 bytes, const char **why)
{
	kuid_t user = session->target.cred->euid;
	const struct memsamp_session *other;
	u64 total = bytes;
	unsigned int nr = 0;
	unsigned long id;

	xa_for_each(&sessions, id, other) {
		if (uid_eq(other->target.cred->euid, user)) {
			total += other->ring_bytes;
			nr++;
		}
	}
	if (nr >= MAX_SESSIONS_PER_USER)
		return memsamp_refuse(why, -EMFILE,
				      "this user has too many sessions");
	if (total > memsamp_ring_limit())
		return memsamp_refuse(
			why, -ENOMEM,
			"this user's rings would pass the module's ring_limit_mb");
	session->ring_bytes = bytes;
	return 0;
}

static int alloc_cpu(struct memsamp_session *session, unsigned int id)
{
	const struct memsamp_settings *settings = &session->settings;
	int node = cpu_to_node(id);
	struct memsamp_cpu *cpu;

	cpu = kzalloc_node(
		struct_size(cpu, source_data, session->source->cpu_size),
		GFP_KERNEL_ACCOUNT, node);
	if (!cpu)
		return -ENOMEM;
	session->cpus[id] = cpu;
	cpu->session = session;
	cpu->id = id;
	prandom_seed_state(&cpu->random,
			   (settings->seed + id + 1) * GOLDEN_RATIO_64);
	return memsamp_ring_alloc(&cpu->ring, node, settings->ring_size,
				  settings->aux_size);
}

/* Offline CPUs get a ring too, so that the reader never has to map a new one. */
static int alloc_cpus(struct memsamp_session *session, const char **why)
{
	const struct memsamp_settings *settings = &session->settings;
	u64 each = PAGE_SIZE + settings->ring_size + settings->aux_size;
	unsigned int id;
	int err;

	err = charge(session, each * num_present_cpus(), why);
	if (err)
		return err;
	for_each_present_cpu(id) {
		err = alloc_cpu(session, id);
		if (err)
			return memsamp_refuse(
				why, err, "there is no memory for the rings");
	}
	return 0;
}

static void free_session(struct memsamp_session *session)
{
	struct memsamp_cpu *cpu;
	unsigned int id;

	irq_work_sync(&session->wakeup);
	memsamp_for_each_cpu(cpu, session, id) {
		memsamp_ring_free(&cpu->ring);
		kfree(cpu);
	}
	memsamp_guards_destroy(session->guards);
	memsamp_target_destroy(&session->target);
	kfree(session);
}

static void wake_readers(struct irq_work *work)
{
	struct memsamp_session *session =
		container_of(work, typeof(*session), wakeup);

	wake_up_interruptible_all(&session->readers);
}

static int run(struct memsamp_session *session, const char **why)
{
	int err;

	err = session->source->create(session, why);
	if (err)
		return err;
	err = memsamp_turns_follow(session);
	if (err)
		goto destroy;
	err = memsamp_target_populate(&session->target, why);
	if (err)
		goto unfollow;
	err = memsamp_cpus_start(session, why);
	if (err)
		goto unfollow;

	session->running = true;
	if (session->source->is_hardware)
		hardware_owner = session;
	return 0;

unfollow:
	memsamp_turns_unfollow(session);
destroy:
	session->source->destroy(session);
	return err;
}

struct memsamp_session *
memsamp_session_start(struct file *device,
		      const struct memsamp_request *request, const char **why)
{
	struct memsamp_session *session;
	int err;

	lockdep_assert_held(&memsamp_lock);
	session = kzalloc(struct_size(session, cpus, nr_cpu_ids),
			  GFP_KERNEL_ACCOUNT);
	if (!session) {
		memsamp_guards_destroy(request->guards);
		return ERR_PTR(-ENOMEM);
	}
	session->source = request->source;
	session->settings = request->settings;
	session->guards = request->guards;
	init_waitqueue_head(&session->readers);
	init_irq_work(&session->wakeup, wake_readers);

	err = memsamp_target_init(&session->target, device, &request->target,
				  why);
	if (err)
		goto free;
	err = settle(session, why);
	if (err)
		goto free;
	err = alloc_cpus(session, why);
	if (err)
		goto free;
	err = xa_alloc_cyclic(&sessions, &session->id, session, xa_limit_31b,
			      &next_id, GFP_KERNEL);
	if (err < 0)
		goto free;
	err = run(session, why);
	if (err)
		goto unlist;
	return session;

unlist:
	xa_erase(&sessions, session->id);
free:
	free_session(session);
	return ERR_PTR(err);
}

void memsamp_session_stop(struct memsamp_session *session)
{
	lockdep_assert_held(&memsamp_lock);
	if (!session->running)
		return;
	memsamp_cpus_stop(session);
	memsamp_turns_unfollow(session);
	session->source->destroy(session);
	if (hardware_owner == session)
		hardware_owner = NULL;
	/* Pairs with the acquire in poll: the last records are in the rings. */
	smp_store_release(&session->running, false);
	wake_up_interruptible_all(&session->readers);
}

void memsamp_session_destroy(struct memsamp_session *session)
{
	mutex_lock(&memsamp_lock);
	memsamp_session_stop(session);
	xa_erase(&sessions, session->id);
	mutex_unlock(&memsamp_lock);
	free_session(session);
}

void memsamp_session_change(struct memsamp_session *session,
			    const struct memsamp_request *request)
{
	struct memsamp_guards *old = request->guards ? session->guards : NULL;

	lockdep_assert_held(&memsamp_lock);
	if (request->settings.ratio)
		WRITE_ONCE(session->settings.ratio, request->settings.ratio);
	if (request->settings.budget)
		WRITE_ONCE(session->settings.budget, request->settings.budget);
	/* Pairs with the acquire in begin_turn(). */
	if (request->guards)
		smp_store_release(&session->guards, request->guards);
	/* After this no CPU is in a turn that began with the old guards. */
	memsamp_turns_refresh(session);
	memsamp_guards_destroy(old);
}

u64 memsamp_session_count(const struct memsamp_session *session,
			  enum memsamp_count count)
{
	const struct memsamp_cpu *cpu;
	unsigned int id;
	u64 sum = 0;

	if (count == MEMSAMP_COUNT_MISSED)
		return atomic64_read(&session->target.missed);
	if (count == MEMSAMP_COUNT_LOST)
		sum = atomic_read(&session->nr_suspends);
	memsamp_for_each_cpu(cpu, session, id)
		sum += READ_ONCE(cpu->counts[count]);
	return sum;
}
