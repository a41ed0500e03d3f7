# SPDX-License-Identifier: GPL-2.0
#
# What runs on a cluster: the admin script, and where Slurm's headers are found,
# the plugin. Slurm loads only plugins that were built for its own version.

SLURM_DIR ?= $(PREFIX)/lib/memsamp
HAVE_SLURM := $(if $(SYSROOT),,$(shell $(CC) $(CPPFLAGS) -E -include slurm/spank.h \
	-x c /dev/null >/dev/null 2>&1 && echo yes))

.PHONY: install-cluster install-slurm
install: install-cluster $(if $(HAVE_SLURM),install-slurm)

install-cluster:
	install -D -m 755 -t "$(DESTDIR)$(BINDIR)" scripts/cluster/memsamp-cluster
	install -D -m 644 -t "$(DESTDIR)$(BINDIR)/../share/memsamp" scripts/cluster/node.sh

ifdef HAVE_SLURM
tools: $(BUILD)/slurm/spank_memsamp.so $(BUILD)/slurm/memsamp-task
TIDY_ALSO += $(wildcard user/slurm/plugin/*.c)
endif
CLEAN_ALSO += slurm

$(BUILD)/slurm/spank_memsamp.so: user/slurm/plugin/spank.c user/slurm/plugin/handover.h
	$(call step,CC,$<)
	$(Q)$(COMPILE) $(LDFLAGS) -shared -fPIC -o $@ $<

$(BUILD)/slurm/memsamp-task: user/slurm/plugin/task.c user/slurm/plugin/handover.h
	$(call step,CC,$<)
	$(Q)$(COMPILE) $(LDFLAGS) -o $@ $<

install-slurm: tools
	install -D -m 644 -t "$(DESTDIR)$(SLURM_DIR)" $(BUILD)/slurm/spank_memsamp.so
	install -D -m 755 -t "$(DESTDIR)$(SLURM_DIR)" $(BUILD)/slurm/memsamp-task
	packaging/fill-in user/slurm/plugstack.conf.in "$(DESTDIR)$(SLURM_DIR)/plugstack.conf" \
		SLURM_DIR="$(SLURM_DIR)" BINDIR="$(BINDIR)"
