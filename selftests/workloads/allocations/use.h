/* SPDX-License-Identifier: GPL-2.0 */
/* use_NAME() touches only what make_NAME() allocates, with 2-byte stores. */

#define APART __attribute__((noipa))
/* Keeps the call before it from being a jump. */
#define KEEP(block)                                                            \
	({                                                                     \
		void *kept = (block);                                          \
		__asm__ volatile("" : "+r"(kept));                             \
		kept;                                                          \
	})

/* So large that each has fresh pages, which the page-fault event sees. */
#define BYTES (256 << 10)

#define USE(name)                                                              \
	static APART void use_##name(void *block, unsigned long bytes)         \
	{                                                                      \
		for (unsigned long i = 0; i < bytes / 2; i += 512)             \
			((volatile short *)block)[i] = 1;                      \
	}

#define MAKE(name, call)                                                       \
	USE(name)                                                              \
	static APART void *make_##name(void)                                   \
	{                                                                      \
		return KEEP(call);                                             \
	}
