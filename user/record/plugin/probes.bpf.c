// SPDX-License-Identifier: GPL-2.0
/* Reports calls of the allocator; x86_uprobes.c pairs and unwinds them. */
#include <asm/ptrace.h>
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#include "record/objects/probes.h"

#define PIECE_WORDS 32

char licence_text[] SEC("license") = "GPL";

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 32 << 20);
} events SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct probe_settings);
} settings SEC(".maps");

/* Where each thread's posix_memalign() is to put its result. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 4096);
	__type(key, __u64);
	__type(value, __u64);
} results SEC(".maps");

static __always_inline struct probe_event *begin(struct pt_regs *regs,
						 __u32 call, __u64 stack_words)
{
	struct probe_settings *set =
		bpf_map_lookup_elem(&settings, &(__u32){ 0 });
	struct probe_event *event;
	struct bpf_pidns_info ids;

	if (!set)
		return NULL;
	event = bpf_ringbuf_reserve(&events, sizeof(*event) + 8 * stack_words,
				    0);
	if (!event) {
		__sync_fetch_and_add(&set->lost, 1);
		return NULL;
	}
	if (bpf_get_ns_current_pid_tgid(set->namespace_device,
					set->namespace_inode, &ids,
					sizeof(ids)))
		ids.pid = bpf_get_current_pid_tgid();
	event->time_ns = bpf_ktime_get_ns();
	event->tid = ids.pid;
	event->call = call;
	event->values[0] = PT_REGS_PARM1(regs);
	event->values[1] = PT_REGS_PARM2(regs);
	event->values[2] = PT_REGS_PARM3(regs);
	event->sp = PT_REGS_SP(regs);
	event->bp = PT_REGS_FP(regs);
	return event;
}

SEC("uprobe")
int on_allocate(struct pt_regs *regs)
{
	__u64 call = bpf_get_attach_cookie(regs), result = PT_REGS_PARM1(regs);
	__u64 thread = bpf_get_current_pid_tgid();
	const __u64 *sp = (const __u64 *)PT_REGS_SP(regs);
	struct probe_event *event;

	if (call == CALL_POSIX_MEMALIGN)
		bpf_map_update_elem(&results, &thread, &result, BPF_ANY);
	event = begin(regs, call, PROBE_STACK_WORDS);
	if (!event)
		return 0;
		/* In pieces, since the stack may end sooner. */
#pragma unroll
	for (int i = 0; i < PROBE_STACK_WORDS; i += PIECE_WORDS)
		bpf_probe_read_user(event->stack + i, 8 * PIECE_WORDS, sp + i);
	bpf_ringbuf_submit(event, BPF_RB_NO_WAKEUP);
	return 0;
}

SEC("uprobe")
int on_release(struct pt_regs *regs)
{
	struct probe_event *event = begin(regs, bpf_get_attach_cookie(regs), 0);

	if (event)
		bpf_ringbuf_submit(event, BPF_RB_NO_WAKEUP);
	return 0;
}

SEC("uretprobe")
int on_return(struct pt_regs *regs)
{
	__u64 thread = bpf_get_current_pid_tgid(), value = PT_REGS_RC(regs);
	struct probe_event *event;

	if (bpf_get_attach_cookie(regs) == CALL_POSIX_MEMALIGN) {
		const __u64 *result = bpf_map_lookup_elem(&results, &thread);

		if ((int)value || !result)
			value = 0;
		else
			bpf_probe_read_user(&value, 8, (void *)*result);
	}
	event = begin(regs, CALL_RETURN, 0);
	if (!event)
		return 0;
	event->values[0] = value;
	bpf_ringbuf_submit(event, BPF_RB_NO_WAKEUP);
	return 0;
}
