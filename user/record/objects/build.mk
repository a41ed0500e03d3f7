# SPDX-License-Identifier: GPL-2.0
#
# What msctl puts into a target to watch its allocator: a library to preload,
# and on x86-64 a BPF object for uprobes. Both are embedded.

CLANG ?= clang
EMBEDDED_FOLDER := $(BUILD)/embedded
EMBEDDED := $(EMBEDDED_FOLDER)/preload.so
PRELOAD_SOURCES := $(patsubst %,user/record/plugin/%.c,exec hooks log shell start unwind)

# It runs in the target, so a sanitizer in CFLAGS must not reach it.
$(EMBEDDED_FOLDER)/preload.so: $(PRELOAD_SOURCES) user/record/objects/fitness.c \
		user/record/plugin/preload.h \
		$(patsubst %,user/record/objects/%.h,arena fitness heap_op x86_dwarf)
	$(call step,CC,$@)
	$(Q)$(CC) $(BASE_FLAGS) $(WERROR) -O2 -fPIC -fvisibility=hidden -fno-builtin \
		-ftls-model=initial-exec -shared -static-libgcc -s \
		-Wl,-z,now,-z,initfirst,-z,defs,--exclude-libs,ALL \
		-o $@ $(filter %.c,$^) -ldl -pthread

ifneq ($(filter x86_64-%,$(shell $(CC) -dumpmachine)),)
EMBEDDED += $(EMBEDDED_FOLDER)/probes.o
LIBS += -lbpf

$(EMBEDDED_FOLDER)/probes.o: user/record/plugin/probes.bpf.c user/record/objects/probes.h
	$(call step,BPF,$<)
	$(Q)$(CLANG) -target bpf -O2 -g -Wall $(WERROR) -D__TARGET_ARCH_x86 -Iuser \
		-idirafter /usr/include/$(shell $(CC) -print-multiarch) -c -o $@ $<
endif

EMBEDDERS := $(patsubst %,$(BUILD)/%/user/record/objects/embedded.S.o,obj san)
$(EMBEDDERS): $(EMBEDDED)
$(EMBEDDERS): private override CPPFLAGS += -Wa,-I$(EMBEDDED_FOLDER)

CLEAN_ALSO += embedded
TIDY_ALSO += $(PRELOAD_SOURCES)
