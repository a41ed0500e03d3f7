# SPDX-License-Identifier: GPL-2.0
#
# MEMSAMP_MODEL=y links the same drivers against a model of the hardware.

obj-m := memsamp.o

objects-of = $(patsubst $(src)/%.c,%.o,$(sort $(wildcard $(1:%=$(src)/%.c))))

memsamp-y := $(call objects-of,kmod/*)
memsamp-$(CONFIG_X86_64) += $(call objects-of,kmod/sources/x86/*)
memsamp-$(CONFIG_PPC_BOOK3S_64) += $(call objects-of,kmod/sources/powerpc/*)

ccflags-y := -I$(src)/kmod -I$(src)/include/uapi

ifeq ($(MEMSAMP_MODEL),y)
memsamp-y += $(call objects-of,selftests/model/*)
memsamp-$(CONFIG_X86_64) += $(call objects-of,selftests/model/x86/*)
memsamp-$(CONFIG_PPC_BOOK3S_64) += $(call objects-of,selftests/model/powerpc/*)
ccflags-y += -DCONFIG_MEMSAMP_MODEL=1 -I$(src)/selftests
endif
