# SPDX-License-Identifier: GPL-2.0
#
# What runs inside the guests: the C tests, and the workloads they name.

KERNEL_TEST_HELPERS := $(wildcard selftests/kernel/lib/*.c)
KERNEL_TEST_SOURCES := $(wildcard selftests/kernel/*.c) $(KERNEL_TEST_HELPERS)
KERNEL_TEST_OBJECTS := $(KERNEL_TEST_SOURCES:%=$(BUILD)/obj/%.o)

.SECONDARY: $(KERNEL_TEST_OBJECTS)

$(BUILD)/guest/tests/%: $(BUILD)/obj/selftests/kernel/%.c.o \
		$(KERNEL_TEST_HELPERS:%=$(BUILD)/obj/%.o)
	$(call step,LD,$@)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -lnl-genl-3 -lnl-3 -pthread

$(BUILD)/obj/selftests/workloads/harness.c.o: override CFLAGS += -g

# As an archive, it joins only those workloads that lack a main().
$(BUILD)/guest/harness.a: $(BUILD)/obj/selftests/workloads/harness.c.o
	$(call step,AR,$@)
	$(Q)$(RM) $@ && $(AR) rcs $@ $^

# A workload's line "cflags: ..." adds to its command.
define build_workload
	$(call step,CC,$<)
	$(Q)$(COMPILE) -g -Iselftests/workloads -o $@ $< $(BUILD)/guest/harness.a \
		$$(sed -n 's/^[/ ]\* cflags: \([^*]*\).*/\1/p' $<)
endef

$(BUILD)/guest/workloads/%: selftests/workloads/%.c $(BUILD)/guest/harness.a
	$(build_workload)

$(BUILD)/guest/workloads/%: selftests/workloads/%.S $(BUILD)/guest/harness.a
	$(build_workload)

-include $(KERNEL_TEST_OBJECTS:.o=.d) $(wildcard $(BUILD)/guest/workloads/*/*.d)
