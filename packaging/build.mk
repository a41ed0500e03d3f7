# SPDX-License-Identifier: GPL-2.0
#
# What makes an installation whole, and the Debian packages.

DATADIR ?= $(PREFIX)/share
SYSCONFDIR ?= $(if $(MODULE_PREFIX),$(PREFIX))/etc
UNITDIR ?= $(PREFIX)/lib/systemd/system
COMPLETIONS = $(DESTDIR)$(DATADIR)/bash-completion/completions
DKMS_DIR = $(DESTDIR)$(PREFIX)/src/memsamp-$(VERSION)

.PHONY: install-man install-completion install-monitor install-dkms deb
# The man pages come from msctl itself, which a cross build cannot run.
install: install-completion install-monitor $(if $(SYSROOT),,install-man)

install-man: tools
	packaging/make-man-pages $(BUILD)/msctl "$(DESTDIR)$(DATADIR)/man" "$(DOCDIR)"

install-completion:
	install -D -m 644 packaging/completion.bash "$(COMPLETIONS)/msctl"
	ln -sf msctl "$(COMPLETIONS)/memsamp-cluster"

install-monitor:
	install -D -m 755 -t "$(DESTDIR)$(BINDIR)" scripts/monitor/memsamp-monitor
	install -D -m 644 /dev/null "$(DESTDIR)$(UNITDIR)/memsamp.service"
	sed 's|@BINDIR@|$(BINDIR)|; s|@SYSCONFDIR@|$(SYSCONFDIR)|' \
		scripts/monitor/memsamp.service.in >"$(DESTDIR)$(UNITDIR)/memsamp.service"
	test -e "$(DESTDIR)$(SYSCONFDIR)/memsamp.conf" || \
		install -D -m 644 -t "$(DESTDIR)$(SYSCONFDIR)" scripts/monitor/memsamp.conf

install-dkms:
	find Kbuild kmod include/uapi -type f -exec install -D -m 644 {} "$(DKMS_DIR)/{}" \;
	sed 's/@VERSION@/$(VERSION)/' packaging/dkms.conf >"$(DKMS_DIR)/dkms.conf"

# dpkg writes in and above its folder, so it gets one of its own.
deb:
	$(Q)bash -c '. scripts/packages.sh && install_for_packaging'
	$(Q)$(MAKE) --no-print-directory tools
	$(Q)$(RM) -r $(BUILD)/deb && mkdir -p $(BUILD)/deb/work && cp -r debian $(BUILD)/deb/work
	$(Q)cd $(BUILD)/deb/work && MAKEFLAGS= DEB_RULES_REQUIRES_ROOT=no \
		DEB_BUILD_OPTIONS="noautodbgsym $$DEB_BUILD_OPTIONS" \
		MEMSAMP_MAKE='make -C "$(CURDIR)" BUILD="$(BUILD)"' \
		debian/rules binary >../log 2>&1 || { cat ../log; false; }
	$(Q)$(RM) -r $(BUILD)/deb/work && ls $(BUILD)/deb/*.deb

CLEAN_ALSO += deb
