// SPDX-License-Identifier: GPL-2.0
#include <linux/capability.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/nospec.h>
#include <linux/poll.h>

#include "device.h"
#include "window.h"

struct memsamp_session *memsamp_device_session(struct file *device)
{
	/* Pairs with the release below: mmap and poll take no lock. */
	return smp_load_acquire(&device->private_data);
}

void memsamp_device_adopt(struct file *device, struct memsamp_session *session)
{
	/* Pairs with the acquire above. */
	smp_store_release(&device->private_data, session);
}

static int device_open(struct inode *inode, struct file *file)
{
	if (!perfmon_capable())
		return -EPERM;
	file->private_data = NULL;
	return nonseekable_open(inode, file);
}

/* A mapping holds the file, so no ring is in use any more. */
static int device_release(struct inode *inode, struct file *file)
{
	if (file->private_data)
		memsamp_session_destroy(file->private_data);
	return 0;
}

static int device_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct memsamp_session *session = memsamp_device_session(file);
	u64 offset = (u64)vma->vm_pgoff << PAGE_SHIFT;
	u64 id = offset >> MEMSAMP_CPU_SHIFT;
	u64 area = (offset % BIT_ULL(MEMSAMP_CPU_SHIFT)) >> MEMSAMP_AREA_SHIFT;
	struct memsamp_cpu *cpu;

	if (!session || id >= nr_cpu_ids ||
	    offset != MEMSAMP_MMAP_OFFSET(id, area))
		return -EINVAL;
	cpu = session->cpus[array_index_nospec(id, nr_cpu_ids)];
	return cpu ? memsamp_ring_mmap(&cpu->ring, area, vma) : -EINVAL;
}

static bool is_spoilt(const struct memsamp_area *area)
{
	return memsamp_area_unread(area) > area->size;
}

static __poll_t device_poll(struct file *file, poll_table *wait)
{
	struct memsamp_session *session = memsamp_device_session(file);
	const struct memsamp_cpu *cpu;
	__poll_t events = 0;
	unsigned int id;

	if (!session)
		return EPOLLERR;
	poll_wait(file, &session->readers, wait);
	/* Pairs with wq_has_sleeper() in window.c. */
	smp_mb();
	/* Pairs with the release in memsamp_session_stop(). */
	if (!smp_load_acquire(&session->running) ||
	    memsamp_target_is_gone(&session->target))
		events |= EPOLLHUP;
	memsamp_for_each_cpu(cpu, session, id) {
		if (is_spoilt(&cpu->ring.data) || is_spoilt(&cpu->ring.aux))
			events |= EPOLLERR;
		else if (memsamp_ring_is_due(cpu))
			events |= EPOLLIN | EPOLLRDNORM;
	}
	return events;
}

static const struct file_operations device_operations = {
	.owner = THIS_MODULE,
	.open = device_open,
	.release = device_release,
	.mmap = device_mmap,
	.poll = device_poll,
};

/* Capabilities decide who may open it, as they do for perf_event_open(). */
static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "memsamp",
	.fops = &device_operations,
	.mode = 0666,
};

struct file *memsamp_device_get(unsigned int fd)
{
	struct file *file = fget(fd);

	if (!file || file->f_op == &device_operations)
		return file;
	fput(file);
	return NULL;
}

int __init memsamp_device_register(void)
{
	return misc_register(&device);
}

void memsamp_device_unregister(void)
{
	misc_deregister(&device);
}
