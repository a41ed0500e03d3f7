// SPDX-License-Identifier: GPL-2.0
/* Preloaded, it executes ptwrite on SIGILL, and logs to $PTWRITE_LOG. */
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <stdlib.h>
#include <ucontext.h>
#include <unistd.h>

#include "instrument/packet.h"

static int log_fd = -1;

static void log_packet(uint64_t ip, uint64_t payload)
{
	struct packet packet = { ip, payload };

	if (log_fd >= 0 && write(log_fd, &packet, sizeof(packet)) < 0)
		_exit(1);
}

static void emulate(int number, siginfo_t *info, void *context)
{
	static const int by_encoding[] = { REG_RAX, REG_RCX, REG_RDX, REG_RBX,
					   REG_RSP, REG_RBP, REG_RSI, REG_RDI,
					   REG_R8,  REG_R9,  REG_R10, REG_R11,
					   REG_R12, REG_R13, REG_R14, REG_R15 };
	greg_t *regs = ((ucontext_t *)context)->uc_mcontext.gregs;
	const uint8_t *code = info->si_addr;

	/* F3 REX.W 0F AE /4, with a register. */
	if (code[0] != 0xf3 || (code[1] & 0xfe) != 0x48 || code[2] != 0x0f ||
	    code[3] != 0xae || (code[4] & 0xf8) != 0xe0) {
		signal(number, SIG_DFL);
		return;
	}
	log_packet(regs[REG_RIP],
		   regs[by_encoding[(code[1] & 1) << 3 | (code[4] & 7)]]);
	regs[REG_RIP] += 5;
}

static int log_bias(struct dl_phdr_info *program, size_t size, void *unused)
{
	(void)size;
	(void)unused;
	log_packet(0, program->dlpi_addr);
	return 1;
}

static __attribute__((constructor)) void begin(void)
{
	struct sigaction action = { .sa_sigaction = emulate,
				    .sa_flags = SA_SIGINFO };
	const char *path = getenv("PTWRITE_LOG");

	if (path)
		log_fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
	dl_iterate_phdr(log_bias, NULL);
	sigaction(SIGILL, &action, NULL);
}
