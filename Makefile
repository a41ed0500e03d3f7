# SPDX-License-Identifier: GPL-2.0
#
#   make           build/msctl, libmemsamp and, where kernel headers are found,
#                  memsamp.ko (BUILD= picks another folder, KDIR= the headers)
#   make tools     all but the module (to cross-build, set CC= and SYSROOT=)
#   make module    only the module (MEMSAMP_MODEL=y: on the hardware model)
#   make install   PREFIX=/usr/local DESTDIR=
#   make deb       Debian packages, in build/deb
#   make check     linters and tests (scripts/test also installs what they need)
#   make lint      clang-format, clang-tidy, shellcheck, W=1, sparse, and the
#                  order of the folders
#   make bench     PEERS=DIR also measures the peers found there

MAKEFLAGS += --no-builtin-rules

VERSION := 0.1.0
SONAME := libmemsamp.so.0

BUILD ?= build
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DOCDIR ?= $(PREFIX)/share/doc/memsamp

# The running kernel's headers, or else the newest that are installed.
KDIR ?= $(firstword $(wildcard /lib/modules/$(shell uname -r)/build) \
	$(shell ls -dvr /lib/modules/*/build/ 2>/dev/null))
KERNEL_RELEASE = $(shell cut -d '"' -f 2 $(KDIR)/include/generated/utsrelease.h)
# modprobe looks only in /lib, but a private PREFIX must need no root.
MODULE_PREFIX := $(filter-out /usr /usr/ /usr/local /usr/local/,$(PREFIX))
MODULEDIR ?= $(MODULE_PREFIX)/lib/modules/$(KERNEL_RELEASE)/extra

ifdef SYSROOT
override CC += --sysroot=$(SYSROOT)
endif
OBJCOPY ?= $(shell $(CC) -print-prog-name=objcopy)
CFLAGS ?= -O2 -g
WERROR ?= -Werror
BASE_FLAGS := -std=gnu11 -D_GNU_SOURCE -DMEMSAMP_VERSION='"$(VERSION)"' \
	-Iinclude -Iinclude/uapi -Iuser -isystem $(SYSROOT)/usr/include/libnl3 -Wall -Wextra
COMPILE = $(CC) $(BASE_FLAGS) $(WERROR) $(CPPFLAGS) $(CFLAGS) -pthread -MMD -MP
# Line numbers are all that a sanitizer's report needs of the debug information.
SANITIZE := -O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all \
	-fno-omit-frame-pointer
LIBS := -lzstd -ldw -lelf -ldeflate -liberty -ljansson -larchive -llzma -lz \
	-lnl-genl-3 -lnl-3 -lm -pthread

# Shell patterns for what exists only on x86-64.
X86_ONLY := user/x86/* user/instrument/* user/record/burst/* */step*.c */x86*.c \
	$(patsubst %,selftests/unit/test_%*,x86 burst step instrument)

# A part with rules of its own keeps them in a build.mk beside its sources. Those
# that go into a file other than msctl are in a folder called plugin.
EVERY_SOURCE := $(sort $(wildcard user/*/*.[cS] user/*/*/*.[cS] selftests/unit/*.c))
PLUGIN_SOURCES := $(wildcard user/*/plugin/*.[cS])
EVERY_SOURCE := $(filter-out $(PLUGIN_SOURCES),$(EVERY_SOURCE))
ifneq ($(filter x86_64-%,$(shell $(CC) -dumpmachine)),)
LIBS += -lZydis -lipt
else
EVERY_SOURCE := $(filter-out $(shell set -f; find user selftests/unit \
	-false $(X86_ONLY:%=-o -path %)),$(EVERY_SOURCE))
endif
SOURCES := $(filter user/%,$(EVERY_SOURCE))
UNIT_SOURCES := $(filter selftests/unit/test_%,$(EVERY_SOURCE))
UNIT_HELPERS := $(filter-out $(SOURCES) $(UNIT_SOURCES),$(EVERY_SOURCE))
LIB_SOURCES := $(filter user/trace/%,$(SOURCES))

OBJECTS := $(SOURCES:%=$(BUILD)/obj/%.o)
LIB_OBJECTS := $(LIB_SOURCES:%=$(BUILD)/pic/%.o)
SAN_OBJECTS := $(patsubst %,$(BUILD)/san/%.o, \
	$(filter-out user/msctl/main.c,$(SOURCES)) $(UNIT_HELPERS))
UNIT_OBJECTS := $(UNIT_SOURCES:%=$(BUILD)/san/%.o)
UNIT_TESTS := $(UNIT_SOURCES:selftests/unit/%.c=$(BUILD)/unit/%)

# V=1 shows whole commands.
Q := $(if $(V),,@)
step = $(Q)mkdir -p $(@D) && printf '  %-6s %s\n' $(1) $(2)

.PHONY: all tools module example unit-tests list-unit-tests check bench install clean
.PHONY: lint list-linters lint-format lint-shell lint-structure lint-tidy
.DELETE_ON_ERROR:
.SECONDARY: $(UNIT_OBJECTS)

all: tools $(if $(KDIR),module)
ifeq ($(KDIR),)
	@echo "No kernel headers, so no memsamp.ko: install them or set KDIR= to get it."
endif

tools: $(BUILD)/msctl $(BUILD)/libmemsamp.so $(BUILD)/libmemsamp.a

$(BUILD)/obj/%.o: % Makefile
	$(call step,CC,$<)
	$(Q)$(COMPILE) -c -o $@ $<

$(BUILD)/msctl: $(OBJECTS)
	$(call step,LD,$@)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

example: $(BUILD)/tour

# -O1 leaves the loops as they are written.
$(BUILD)/tour: examples/tour.c
	$(call step,CC,$<)
	$(Q)$(CC) -O1 -g -o $@ $<

# The library

$(BUILD)/pic/%.o: % Makefile
	$(call step,CC,'$< (library)')
	$(Q)$(COMPILE) -fPIC -fvisibility=hidden -c -o $@ $<

$(BUILD)/libmemsamp.so: $(LIB_OBJECTS)
	$(call step,LD,$@)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(SONAME),-z,defs \
		-o $(@D)/$(SONAME) $^ -lzstd
	$(Q)ln -sf $(SONAME) $@

# One object with the internal names made local, so that none can clash.
$(BUILD)/libmemsamp.a: $(LIB_OBJECTS)
	$(call step,AR,$@)
	$(Q)$(CC) -r -nostdlib -o $(BUILD)/pic/memsamp.o $^
	$(Q)$(OBJCOPY) --localize-hidden $(BUILD)/pic/memsamp.o
	$(Q)$(RM) $@ && $(AR) rcs $@ $(BUILD)/pic/memsamp.o

# The module

module:
	+$(Q)WERROR=$(WERROR) scripts/build-module "$(KDIR)" $(BUILD)

install: all
	install -D -m 755 -t "$(DESTDIR)$(BINDIR)" $(BUILD)/msctl
	install -D -m 644 -t "$(DESTDIR)$(LIBDIR)" \
		$(BUILD)/$(SONAME) $(BUILD)/libmemsamp.a
	ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/libmemsamp.so"
	install -D -m 644 -t "$(DESTDIR)$(INCLUDEDIR)/memsamp" include/memsamp/*
	install -D -m 644 -t "$(DESTDIR)$(INCLUDEDIR)/linux" include/uapi/linux/*
	install -D -m 644 -t "$(DESTDIR)$(DOCDIR)" Documentation/*.md Documentation/*.png
	install -D -m 644 -t "$(DESTDIR)$(DOCDIR)/reference" Documentation/reference/*.md
	packaging/fill-in user/trace/memsamp.pc.in "$(DESTDIR)$(LIBDIR)/pkgconfig/memsamp.pc" \
		PREFIX="$(PREFIX)" LIBDIR="$(LIBDIR)" INCLUDEDIR="$(INCLUDEDIR)" VERSION=$(VERSION)
ifneq ($(KDIR),)
	install -D -m 644 -t "$(DESTDIR)$(MODULEDIR)" $(BUILD)/memsamp.ko
	$(if $(DESTDIR)$(MODULE_PREFIX),,-depmod $(KERNEL_RELEASE))
endif

# Tests

$(BUILD)/san/%.o: % Makefile
	$(call step,CC,'$< (sanitized)')
	$(Q)$(COMPILE) $(SANITIZE) -c -o $@ $<

$(BUILD)/san/everything.a: $(SAN_OBJECTS)
	$(call step,AR,$@)
	$(Q)$(RM) $@ && $(AR) qcs $@ $^

$(BUILD)/unit/%: $(BUILD)/san/selftests/unit/%.c.o $(BUILD)/san/everything.a
	$(call step,LD,$@)
	$(Q)$(CC) $(CFLAGS) $(SANITIZE) $(LDFLAGS) -o $@ $^ $(LIBS) \
		$$(pkg-config --libs check)

unit-tests: $(UNIT_TESTS)

list-unit-tests:
	@printf '%s\n' $(UNIT_SOURCES:selftests/unit/test_%.c=%)

include selftests/kernel/programs.mk

TEST_ENV = MSCTL="$(abspath $(BUILD))/msctl" BUILD="$(abspath $(BUILD))"

check: tools unit-tests
	$(Q)$(TEST_ENV) selftests/run

bench: tools
	$(Q)$(TEST_ENV) PEERS="$(PEERS)" selftests/bench/run

include $(wildcard user/*/build.mk user/*/*/build.mk selftests/*/build.mk)
include packaging/build.mk

# Linters

C_FILES = $(shell find include kmod user selftests examples \
	-name '*.[ch]' -o -name '*.cpp' -o -name '*.cc')
SCRIPTS = $(shell grep -rlE '^\#(!.*(ba)?sh$$| shellcheck shell=)' \
	.ci packaging scripts selftests)
TIDY_SOURCES := $(filter %.c,$(SOURCES)) $(UNIT_SOURCES) $(UNIT_HELPERS) \
	$(KERNEL_TEST_SOURCES) $(wildcard examples/*.c) $(TIDY_ALSO)
HEADERS := $(wildcard include/*/*.h include/*/*/*.h user/*/*.h user/*/*/*.h \
	selftests/unit/*.h selftests/kernel/lib/*.h)

LINTERS := tidy $(addprefix module-,x86-6.1 x86-6.12 ppc64le) shell format structure

list-linters:
	@printf '%s\n' $(LINTERS)

lint:
	$(Q)$(MAKE) --no-print-directory --keep-going --output-sync \
		$(if $(filter -j%,$(MAKEFLAGS)),,-j$$(nproc)) \
		$(LINTERS:%=lint-%)

lint-tidy: $(TIDY_SOURCES:%=$(BUILD)/tidy/%.ok)

lint-module-%:
	$(Q)BUILD="$(abspath $(BUILD))" scripts/guest/lint $*

lint-format:
	$(Q)clang-format --dry-run --Werror $(C_FILES)

lint-shell:
	$(Q)shellcheck --external-sources --source-path=SCRIPTDIR $(SCRIPTS)

lint-structure: $(OBJECTS)
	$(Q)scripts/check-structure $^

# How far the analyzer follows each function. Its own 225000 takes 5 times as long.
TIDY_NODES ?= 25000

# clang-tidy counts the warnings that it hid in system headers: show its
# output only when it fails. Huge pages save it a fifth of its time.
$(BUILD)/tidy/%.ok: % .clang-tidy $(HEADERS)
	$(call step,TIDY,$<)
	$(Q)GLIBC_TUNABLES=glibc.malloc.hugetlb=1:glibc.malloc.top_pad=16777216 \
		clang-tidy --quiet $< -- $(BASE_FLAGS) \
		-Xclang -analyzer-config -Xclang max-nodes=$(TIDY_NODES) >$@ 2>&1 || { cat $@; false; }

clean:
	$(RM) -r $(addprefix $(BUILD)/,obj pic san unit tidy logs tour msctl \
		libmemsamp.* kbuild memsamp.ko guest guests ppc64le lock $(CLEAN_ALSO))

-include $(patsubst %.o,%.d, \
	$(OBJECTS) $(LIB_OBJECTS) $(SAN_OBJECTS) $(UNIT_OBJECTS))
