# SPDX-License-Identifier: GPL-2.0

.PHONY: accuracy
accuracy: tools
	$(Q)$(TEST_ENV) selftests/accuracy/run $(ACCURACY_ONLY)
