// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <string.h>
#include <sys/syscall.h>

#include "record/burst/inject.h"
#include "record/burst/ptrace.h"
#include "record/burst/rseq.h"
#include "util/alloc.h"
#include "x86/encode.h"

#define DATA_OFFSET (STUB_BYTES - INJECT_DATA_BYTES)
#define MASK_OFFSET (DATA_OFFSET - 8)
#define PC_OFFSET (MASK_OFFSET - 8)

static const uint8_t clobbered[] = {
	RAX, RCX, RDX, RSI, RDI, R8, R9, R10, R11
};

static uint64_t find_padding(struct image *image)
{
	for (size_t i = 0; i < image->nr_texts; i++) {
		const struct text *text = &image->texts[i];
		uint64_t end, bias;

		if (text->header && text->mapping.protection & MST_PROT_READ &&
		    image_segment(image, text, &end, &bias) &&
		    end + STUB_BYTES <= text->mapping.end)
			return text->mapping.end - STUB_BYTES;
	}
	return 0;
}

struct stub {
	uint8_t bytes[STUB_BYTES];
	size_t length;
};

static void append(struct stub *stub, struct x86_code code)
{
	memcpy(stub->bytes + stub->length, code.bytes, code.length);
	stub->length += code.length;
}

static bool write_stub(const struct injection *injection)
{
	struct user_regs_struct regs = injection->thread->regs;
	const struct x86_code system_call = X86_CODE(0x0f, 0x05);
	struct stub stub = { 0 };

	if (regs_will_restart(&regs)) {
		regs.rax = -(long)regs.rax == ERESTART_RESTARTBLOCK ?
				   SYS_restart_syscall :
				   regs.orig_rax;
		regs.rip -= X86_SYSCALL_LENGTH;
	}
	append(&stub, system_call);
	append(&stub, x86_load_constant(RAX, SYS_rt_sigprocmask));
	append(&stub, x86_load_constant(RDI, SIG_SETMASK));
	append(&stub, x86_op_rip(OP_LEA, RSI, stub.length, MASK_OFFSET));
	append(&stub, x86_load_constant(RDX, 0));
	append(&stub, x86_load_constant(R10, sizeof(injection->signal_mask)));
	append(&stub, system_call);
	for (size_t i = 0; i < ARRAY_SIZE(clobbered); i++)
		append(&stub,
		       x86_load_constant(clobbered[i],
					 *regs_field(&regs, clobbered[i])));
	append(&stub,
	       x86_op_rip(OP_INDIRECT, EXT_JUMP, stub.length, PC_OFFSET));
	memcpy(stub.bytes + PC_OFFSET, &regs.rip, sizeof(regs.rip));
	memcpy(stub.bytes + MASK_OFFSET, &injection->signal_mask,
	       sizeof(injection->signal_mask));
	return proc_write(injection->thread->space->image.memory_fd,
			  injection->stub, stub.bytes, STUB_BYTES);
}

static bool access_mask(int request, pid_t tid, uint64_t *mask)
{
	return !ptrace_call(request, tid, sizeof(*mask), (uintptr_t)mask);
}

static bool may_inject(struct thread *thread)
{
	const struct user_regs_struct *regs = &thread->regs;
	struct space *space = thread->space;

	/* After EINTR a temporary signal mask may still be owed a signal. */
	if (regs_show_syscall(regs) && (long)regs->rax == -EINTR)
		return false;
	return space->opened && !space->sealed && !(regs->eflags & TRAP_FLAG) &&
	       !rseq_holds_thread(&space->image, thread->tid, regs);
}

bool inject_begin(struct injection *injection, struct thread *thread)
{
	struct image *image = &thread->space->image;

	*injection = (struct injection){
		.thread = thread,
		.must_trap = regs_will_restart(&thread->regs),
	};
	if (!may_inject(thread))
		return false;
	injection->stub = find_padding(image);
	return injection->stub &&
	       access_mask(PTRACE_GETSIGMASK, thread->tid,
			   &injection->signal_mask) &&
	       proc_read(image->memory_fd, injection->stub, injection->padding,
			 STUB_BYTES) &&
	       write_stub(injection);
}

uint64_t inject_data(struct injection *injection, const void *data, size_t size)
{
	uint64_t address = injection->stub + DATA_OFFSET;

	injection->failed |= !proc_write(
		injection->thread->space->image.memory_fd, address, data, size);
	return address;
}

/* Only SIGSTOP and SIGKILL can come in between. */
static bool run_to_syscall_stop(struct injection *injection)
{
	pid_t tid = injection->thread->tid;
	struct stop stop;
	int signal = 0;

	while (!ptrace_call(PTRACE_SYSCALL, tid, 0, signal) &&
	       ptrace_await_stop(tid, &stop)) {
		if (stop.signal == STOP_SYSCALL)
			return true;
		if (stop.event != PTRACE_EVENT_STOP && stop.signal != SIGSTOP)
			break;
		signal = stop.event ? 0 : SIGSTOP;
		injection->must_trap = true;
	}
	injection->failed = true;
	return false;
}

/* Registers first: only then can the stub undo the mask. */
static bool enter_stub(struct injection *injection,
		       const struct user_regs_struct *regs)
{
	pid_t tid = injection->thread->tid;
	uint64_t everything = UINT64_MAX;

	return !injection->failed && !ptrace(PTRACE_SETREGS, tid, NULL, regs) &&
	       access_mask(PTRACE_SETSIGMASK, tid, &everything) &&
	       run_to_syscall_stop(injection);
}

long inject_call(struct injection *injection, long number,
		 const uint64_t args[6])
{
	struct user_regs_struct regs = injection->thread->regs;

	regs.rip = injection->stub;
	regs.rax = number;
	regs.orig_rax = NO_SYSCALL;
	for (unsigned int i = 0; i < SYSCALL_ARGUMENTS; i++)
		*regs_argument(&regs, i) = args[i];
	if (!enter_stub(injection, &regs) || !run_to_syscall_stop(injection) ||
	    ptrace(PTRACE_GETREGS, injection->thread->tid, NULL, &regs))
		return -ESRCH;
	return (long)regs.rax;
}

void inject_end(struct injection *injection)
{
	struct thread *thread = injection->thread;

	access_mask(PTRACE_SETSIGMASK, thread->tid, &injection->signal_mask);
	thread->regs_changed = true;
	ptrace_store_regs(thread);
	proc_write(thread->space->image.memory_fd, injection->stub,
		   injection->padding, STUB_BYTES);
	if (injection->must_trap)
		ptrace_call(PTRACE_INTERRUPT, thread->tid, 0, 0);
}

/* A call cannot just be cancelled: a seccomp filter would judge number -1. */
bool inject_postpone_syscall(struct thread *thread)
{
	const struct user_regs_struct entry = thread->regs;
	struct user_regs_struct harmless = entry;
	struct injection injection;

	if (ptrace_in_i386_call(thread))
		return false;
	thread->regs.rip -= X86_SYSCALL_LENGTH;
	thread->regs.rax = entry.orig_rax;
	thread->regs.orig_rax = NO_SYSCALL;
	if (!inject_begin(&injection, thread)) {
		thread->regs = entry;
		return false;
	}
	harmless.orig_rax = SYS_getpid;
	harmless.rip = injection.stub + X86_SYSCALL_LENGTH;
	enter_stub(&injection, &harmless);
	inject_end(&injection);
	thread->in_syscall = false;
	return true;
}
