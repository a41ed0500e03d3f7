# SPDX-License-Identifier: GPL-2.0

SOAK_THREADS ?= 256
SOAK_HEAP_MIB ?= 16384
SOAK_SESSIONS ?= 1000

.PHONY: soak real-programs
soak: tools
	$(Q)$(TEST_ENV) BURST_TIMEOUT=600 SOAK_THREADS=$(SOAK_THREADS) \
		SOAK_HEAP_MIB=$(SOAK_HEAP_MIB) SOAK_SESSIONS=$(SOAK_SESSIONS) \
		selftests/cli/burst-large.sh
	$(Q)$(TEST_ENV) selftests/soak/long.sh

real-programs: tools
	$(Q)$(TEST_ENV) selftests/soak/programs.sh $(PROGRAMS)
