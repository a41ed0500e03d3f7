# SPDX-License-Identifier: GPL-2.0
#
# Two builds of one fuzzer. "guided" is clang's, which follows coverage. "blind"
# takes the unit tests' objects, so that the test suite compiles nothing twice.

FUZZ_CC ?= clang
FUZZ_SECONDS ?= 600
# Unlike GCC, clang takes NULL + 0 for an overflow.
FUZZ_FLAGS := -gline-tables-only $(SANITIZE) -fno-sanitize=pointer-overflow
LIBFUZZER = $(shell $(FUZZ_CC) -print-file-name=libclang_rt.fuzzer-x86_64.a)

HARNESSES := $(wildcard selftests/fuzz/*.c)
# These parse no input, and are slow to compile.
NOT_FUZZED := %.S user/record/burst/% user/record/objects/% user/replay/scalar.c \
	user/replay/x86_%
FUZZED := $(filter-out user/msctl/main.c $(NOT_FUZZED),$(SOURCES))
GUIDED_OBJECTS := $(patsubst %,$(BUILD)/fuzz/%.o,$(HARNESSES) $(FUZZED))
BLIND_OBJECTS := $(HARNESSES:%=$(BUILD)/san/%.o)
# What ring.c stands in for.
FUZZ_WRAPS := $(foreach name,module_probe module_honours sideband_locate \
	sideband_code_changes rank_of_process,-Xlinker --wrap=$(name))

$(BUILD)/fuzz/%.o: %
	$(call step,CC,'$< (for fuzzing)')
	$(Q)$(FUZZ_CC) $(BASE_FLAGS) $(CPPFLAGS) $(FUZZ_FLAGS) -fsanitize=fuzzer-no-link \
		-pthread -MMD -MP -c -o $@ $<

$(BUILD)/fuzz/guided: $(GUIDED_OBJECTS) \
		$(patsubst %,$(BUILD)/obj/%.o,$(filter $(NOT_FUZZED),$(SOURCES)))
	$(call step,LD,$@)
	$(Q)$(FUZZ_CC) $(FUZZ_FLAGS) -fsanitize=fuzzer $(FUZZ_WRAPS) $(LDFLAGS) -o $@ $^ $(LIBS)

$(BUILD)/fuzz/blind: $(BLIND_OBJECTS) $(BUILD)/san/everything.a
	$(call step,LD,$@)
	$(Q)$(CC) $(CFLAGS) $(SANITIZE) $(FUZZ_WRAPS) $(LDFLAGS) -o $@ $^ $(LIBFUZZER) \
		$(LIBS) -lstdc++

.PHONY: fuzz
fuzz: $(BUILD)/fuzz/guided
	$(Q)$(TEST_ENV) selftests/fuzz/run $(FUZZ_SECONDS) $(FUZZ_ONLY)

CLEAN_ALSO += fuzz
ifneq ($(filter user/x86/%,$(SOURCES)),)
TIDY_ALSO += $(HARNESSES)
endif

-include $(patsubst %.o,%.d,$(GUIDED_OBJECTS) $(BLIND_OBJECTS))
