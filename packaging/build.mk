# SPDX-License-Identifier: GPL-2.0
#
# What makes an installation whole, and the Debian packages.

DATADIR ?= $(PREFIX)/share
SYSCONFDIR ?= $(if $(MODULE_PREFIX),$(PREFIX))/etc
UNITDIR ?= $(PREFIX)/lib/systemd/system
COMPLETIONS = $(DESTDIR)$(DATADIR)/bash-completion/completions
DEB_DIR ?= $(BUILD)/deb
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
	packaging/fill-in scripts/monitor/memsamp.service.in "$(DESTDIR)$(UNITDIR)/memsamp.service" \
		BINDIR="$(BINDIR)" SYSCONFDIR="$(SYSCONFDIR)"
	test -e "$(DESTDIR)$(SYSCONFDIR)/memsamp.conf" || \
		install -D -m 644 -t "$(DESTDIR)$(SYSCONFDIR)" scripts/monitor/memsamp.conf

install-dkms:
	find Kbuild kmod include/uapi -type f -exec install -D -m 644 {} "$(DKMS_DIR)/{}" \;
	packaging/fill-in packaging/dkms.conf "$(DKMS_DIR)/dkms.conf" VERSION=$(VERSION)

# dpkg writes in and above its folder, so it gets one of its own.
deb:
	$(Q)bash -c '. scripts/packages.sh && install_for_packaging'
	$(Q)$(MAKE) --no-print-directory tools
	$(Q)$(RM) -r "$(DEB_DIR)"/work "$(DEB_DIR)"/*memsamp*.deb
	$(Q)mkdir -p "$(DEB_DIR)/work" && cp -r debian "$(DEB_DIR)/work"
	$(Q)cd "$(DEB_DIR)/work" && MAKEFLAGS= DEB_RULES_REQUIRES_ROOT=no \
		DEB_BUILD_OPTIONS="noautodbgsym $$DEB_BUILD_OPTIONS" \
		MEMSAMP_MAKE='make -C "$(CURDIR)" BUILD="$(BUILD)"' \
		debian/rules binary >../log 2>&1 || { cat ../log; false; }
	$(Q)$(RM) -r "$(DEB_DIR)/work" && ls "$(DEB_DIR)"/*.deb

CLEAN_ALSO += deb
