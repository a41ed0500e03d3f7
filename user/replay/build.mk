# SPDX-License-Identifier: GPL-2.0
#
# The plugins of "msctl replay", each built where its compiler is found. MPICC=
# and NVCC= name another, or with no value leave the plugin out.

ifndef SYSROOT
MPICC ?= $(shell command -v mpicc)
NVCC ?= $(firstword $(shell command -v nvcc) $(wildcard /usr/local/cuda/bin/nvcc))
endif
NVCCFLAGS ?= -O2
OPENMP_HEADER := $(wildcard $(shell $(CC) -print-file-name=include/omp.h))

REPLAY_PLUGINS := $(patsubst %,$(BUILD)/plugins/replay-%.so, \
	$(if $(OPENMP_HEADER),openmp) $(if $(MPICC),mpi) $(if $(NVCC),cuda))
REPLAY_HEADERS := $(addprefix user/replay/,plugins.h loop.h failure.h)
PLUGIN_FLAGS = $(BASE_FLAGS) $(WERROR) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -fPIC -shared \
	-Wl,--no-as-needed

$(BUILD)/plugins/replay-openmp.so: user/replay/plugin/openmp.c $(REPLAY_HEADERS)
	$(call step,CC,$<)
	$(Q)$(CC) $(PLUGIN_FLAGS) -fopenmp -o $@ $<

$(BUILD)/plugins/replay-mpi.so: user/replay/plugin/mpi.c $(REPLAY_HEADERS)
	$(call step,MPICC,$<)
	$(Q)$(MPICC) $(PLUGIN_FLAGS) -o $@ $<

$(BUILD)/plugins/replay-cuda.so: user/replay/plugin/cuda.cu $(REPLAY_HEADERS)
	$(call step,NVCC,$<)
	$(Q)$(NVCC) $(NVCCFLAGS) -Iuser -Xcompiler -fPIC -shared -o $@ $<

# Tracking variables through so many inlined loops doubles the time to compile.
REPLAY_LOOPS := $(patsubst %,user/replay/%.c.o,scalar x86_avx2 x86_avx512)
$(addprefix $(BUILD)/obj/,$(REPLAY_LOOPS)): CFLAGS += -g1 -falign-loops=32

# msctl looks for them relative to itself, so that an installation can move.
.PHONY: install-replay-plugins
install-replay-plugins: $(REPLAY_PLUGINS)
	$(if $^,install -D -m 644 -t "$(DESTDIR)$(BINDIR)/../lib/memsamp" $^)

tools: $(REPLAY_PLUGINS)
install: install-replay-plugins
CLEAN_ALSO += plugins

# The CUDA source is linted against the tests' model, which needs no toolkit.
# Clang cannot parse GCC's omp.h, so the OpenMP plugin needs Clang's own.
REPLAY_TIDY := $(BUILD)/tidy/user/replay/plugin
TIDY_ALSO += $(addprefix user/replay/plugin/,cuda.cu $(if $(MPICC),mpi.c) \
	$(if $(wildcard /usr/lib/llvm-*/lib/clang/*/include/omp.h),openmp.c))
$(REPLAY_TIDY)/openmp.c.ok: BASE_FLAGS += -fopenmp
$(REPLAY_TIDY)/mpi.c.ok: BASE_FLAGS += \
	$(patsubst -I%,-isystem %,$(filter -I%,$(shell $(MPICC) -show)))
$(REPLAY_TIDY)/cuda.cu.ok: BASE_FLAGS := -x c++ -Iuser -isystem selftests/model/cuda -Wall -Wextra
lint-format: C_FILES += user/replay/plugin/cuda.cu
