/* SPDX-License-Identifier: MIT */
/*
 * Marks for a region of interest, which "msctl record --roi" follows.  There is
 * nothing to link, and a mark is one instruction that changes no result.
 *
 * C and C++:                     Preprocessed Fortran 2008 (.F90):
 *
 *     memsamp_roi_begin();           MEMSAMP_ROI_BEGIN
 *     solve();                       call solve()
 *     memsamp_roi_end();             MEMSAMP_ROI_END
 *
 * The macros work in C and C++ too, followed by a semicolon.  A region belongs
 * to the whole process: what other threads do between the marks counts.
 */
#ifndef MEMSAMP_ROI_H
#define MEMSAMP_ROI_H

/* Programs that are already built hold these values: never change them. */
#define MEMSAMP_ROI_BEGIN_VALUE 0x6d73b3e1
#define MEMSAMP_ROI_END_VALUE 0x6d73b3e2

#if defined(__GFORTRAN__) || defined(__flang__) ||                             \
	!(defined(__STDC__) || defined(__cplusplus))

/*
 * Fortran has no inline assembly, so its mark is a store of the same value, in
 * decimal.  Each macro must stay well short of the 132 columns of a line.
 */
/* clang-format off */
#define MEMSAMP_ROI_BEGIN block;integer(4),volatile::roi_;roi_=1836299233;end block
#define MEMSAMP_ROI_END block;integer(4),volatile::roi_;roi_=1836299234;end block
/* clang-format on */

#else

#ifdef __x86_64__
/* nopl value(%rax), as bytes so that it suits either assembler syntax. */
#define MEMSAMP_ROI_MARK(value)                                                \
	__asm__ __volatile__(".byte 0x0f, 0x1f, 0x80\n\t.long %c0"             \
			     :                                                 \
			     : "i"(value)                                      \
			     : "memory")
#else
#define MEMSAMP_ROI_MARK(value) ((void)0)
#endif

#define MEMSAMP_ROI_BEGIN MEMSAMP_ROI_MARK(MEMSAMP_ROI_BEGIN_VALUE)
#define MEMSAMP_ROI_END MEMSAMP_ROI_MARK(MEMSAMP_ROI_END_VALUE)

static __inline__ __attribute__((__always_inline__)) void
memsamp_roi_begin(void)
{
	MEMSAMP_ROI_BEGIN;
}

static __inline__ __attribute__((__always_inline__)) void memsamp_roi_end(void)
{
	MEMSAMP_ROI_END;
}

#endif
#endif
