// SPDX-License-Identifier: GPL-2.0
/* QEMU has no ptwrite, so each one traps. That is how the model sees accesses. */
#include <linux/kdebug.h>
#include <linux/tracepoint.h>
#include <linux/uaccess.h>

#include <asm/trapnr.h>

#include "pmi.h"
#include "pmu.h"

/* Of an access that a plain ptwrite stands for. */
#define PLAIN_LATENCY 5
#define SHORTEST_PTWRITE 4

static const u8 planted_code[] = { 0x3e, 0xf3, 0x48, 0x0f, 0xae, 0xe0 };

/* Stands in for KVM's, which is how a driver learns that a guest will run. */
DECLARE_TRACE(kvm_entry, TP_PROTO(void *vcpu), TP_ARGS(vcpu));
DEFINE_TRACE(kvm_entry, TP_PROTO(void *vcpu), TP_ARGS(vcpu));

void model_feed(const struct model_access *access)
{
	model_pmu_count(access);
	model_pmi_tick();
}

static void feed_planted(struct pt_regs *regs)
{
	struct model_access access = {
		.ip = regs->ip + sizeof(planted_code),
		.address = regs->ax,
	};
	unsigned int times = model_read_traits(&access, regs->dx);

	if (regs->dx & MEMSAMP_PLANT_GUEST) {
		trace_kvm_entry(NULL);
		model_pmu_enter_guest();
	}
	while (times--)
		model_feed(&access);
	regs->ip = access.ip;
}

static u64 read_register(const struct pt_regs *regs, unsigned int number)
{
	const unsigned long values[] = {
		regs->ax,  regs->cx,  regs->dx,	 regs->bx,
		regs->sp,  regs->bp,  regs->si,	 regs->di,
		regs->r8,  regs->r9,  regs->r10, regs->r11,
		regs->r12, regs->r13, regs->r14, regs->r15,
	};

	return values[number];
}

/* F3 [REX] 0F AE /4, of a register: a trap handler cannot wait for memory. */
static bool feed_plain(struct pt_regs *regs, const u8 *code)
{
	struct model_access access = { .ip = regs->ip,
				       .latency = PLAIN_LATENCY };
	u8 rex = (code[1] & 0xf0) == 0x40 ? code[1] : 0;
	const u8 *opcode = code + 1 + !!rex;
	unsigned int size = rex & 8 ? 8 : 4;

	if (code[0] != 0xf3 || opcode[0] != 0x0f || opcode[1] != 0xae ||
	    (opcode[2] & 0xf8) != 0xe0)
		return false;
	access.address = read_register(regs, (rex & 1) << 3 | (opcode[2] & 7)) &
			 GENMASK_ULL(8 * size - 1, 0);
	if (!model_pt_ptwrite(access.ip, access.address, size))
		return false;
	model_feed(&access);
	regs->ip += opcode + 3 - code;
	return true;
}

static bool emulate(struct pt_regs *regs)
{
	u8 code[sizeof(planted_code)] = {};
	size_t size = sizeof(code);

	/* The page after a short instruction may be absent. */
	while (copy_from_user_nofault(code, (void __user *)regs->ip, size))
		if (--size < SHORTEST_PTWRITE)
			return false;
	if (memcmp(code, planted_code, sizeof(code)))
		return feed_plain(regs, code);
	feed_planted(regs);
	return true;
}

static int on_trap(struct notifier_block *block, unsigned long kind, void *data)
{
	struct die_args *args = data;
	unsigned long flags;
	bool emulated;

	if (kind != DIE_TRAP || args->trapnr != X86_TRAP_UD ||
	    !user_mode(args->regs) || !user_64bit_mode(args->regs))
		return NOTIFY_DONE;
	local_irq_save(flags);
	emulated = emulate(args->regs);
	local_irq_restore(flags);
	return emulated ? NOTIFY_STOP : NOTIFY_DONE;
}

static struct notifier_block trap_block = { .notifier_call = on_trap };

int model_feeder_init(void)
{
	return register_die_notifier(&trap_block);
}

void model_feeder_exit(void)
{
	unregister_die_notifier(&trap_block);
}
