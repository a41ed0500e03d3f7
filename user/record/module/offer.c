// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "record/module/driver.h"
#include "record/module/offer.h"

int module_open_device(struct source_reason *why)
{
	int device = open(MEMSAMP_DEVICE, O_RDWR | O_CLOEXEC);

	if (device >= 0)
		return device;
	if (errno == ENOENT)
		source_refuse(why, MODULE_ABSENT);
	else if (errno == EPERM)
		source_refuse(why, "the module needs root or CAP_PERFMON");
	else
		source_refuse(why, "cannot open " MEMSAMP_DEVICE ": %s",
			      strerror(errno));
	return -1;
}

/*
 * NULL on failure. It asks once, since the module interrupts every CPU to answer,
 * and checks again when a session starts.
 */
static const struct module_capabilities *ask(struct source_reason *why)
{
	static struct module_capabilities capabilities;
	static bool is_known;
	struct control *control;

	if (is_known)
		return &capabilities;
	/* Asking netlink for a family that is absent would run modprobe. */
	if (access(MEMSAMP_DEVICE, F_OK)) {
		source_refuse(why, MODULE_ABSENT);
		return NULL;
	}
	control = control_open(why);
	is_known = control &&
		   control_get_capabilities(control, &capabilities, why);
	control_close(control);
	return is_known ? &capabilities : NULL;
}

static const struct source_offer *offer_for(const struct module_driver *driver,
					    struct source_reason *why)
{
	const struct module_capabilities *capabilities = ask(why);

	return capabilities ? &capabilities->sources[driver->id] : NULL;
}

static bool may_trace_others(void)
{
	struct __user_cap_header_struct header = {
		.version = _LINUX_CAPABILITY_VERSION_3
	};
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };

	syscall(SYS_capget, &header, sets);
	return sets[CAP_TO_INDEX(CAP_SYS_PTRACE)].effective &
	       CAP_TO_MASK(CAP_SYS_PTRACE);
}

bool module_probe(const struct module_driver *driver, struct source_reason *why)
{
	const struct source_offer *offer = offer_for(driver, why);
	int device;

	if (!offer)
		return false;
	if (driver->sees_registers && !may_trace_others())
		return source_refuse(
			why,
			"it sees registers, so it needs root, or CAP_PERFMON and CAP_SYS_PTRACE");
	*why = offer->reason;
	if (!offer->is_usable)
		return false;
	device = module_open_device(why);
	if (device < 0)
		return false;
	close(device);
	if (driver->is_hardware && module_is_model())
		source_refuse(why,
			      "on a software model of the hardware: %.400s",
			      offer->reason.text);
	return true;
}

enum memsamp_event module_event_of(const struct source_request *request)
{
	switch (request->event) {
	case EVENT_LATENCY:
		return MEMSAMP_EVENT_LATENCY;
	case EVENT_L1_MISS:
		return MEMSAMP_EVENT_L1_MISS;
	case EVENT_LLC_MISS:
		return MEMSAMP_EVENT_LLC_MISS;
	default:
		if (request->loads == request->stores)
			return MEMSAMP_EVENT_ACCESSES;
		return request->loads ? MEMSAMP_EVENT_LOADS :
					MEMSAMP_EVENT_STORES;
	}
}

bool module_honours(const struct module_driver *driver,
		    const struct source_request *request,
		    struct source_reason *why)
{
	const struct source_offer *offer = offer_for(driver, why);

	if (!offer)
		return false;
	if (!(offer->events >> module_event_of(request) & 1))
		return source_refuse(
			why,
			"this CPU cannot sample that --event with this source; try --event loads");
	if (request->window > offer->max_window)
		return source_refuse(why,
				     "this source's --window is at most %u",
				     offer->max_window);
	if (request->target != TARGET_PROCESS && !may_trace_others())
		return source_refuse(
			why, "--cgroup and --all need root or CAP_SYS_PTRACE");
	return sideband_is_allowed(request, why);
}

bool module_is_model(void)
{
	struct source_reason unused;
	const struct module_capabilities *capabilities = ask(&unused);

	return capabilities && capabilities->is_model;
}

void module_describe(const struct source_request *request,
		     struct mst_info *info)
{
	(void)request;
	if (module_is_model())
		info->mode = MST_MODE_MODEL;
}
