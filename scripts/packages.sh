# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# The Debian packages that building and testing need, each as PACKAGE:PROOF.
# The proof is a header, a file or a command, so a copy from elsewhere counts too.

# These are also fetched for ppc64le.
LIBRARY_PACKAGES=(
	libc6-dev:stdio.h
	libarchive-dev:archive.h
	libdeflate-dev:libdeflate.h
	libdw-dev:elfutils/libdw.h
	libelf-dev:gelf.h
	libiberty-dev:libiberty/demangle.h
	libjansson-dev:jansson.h
	liblzma-dev:lzma.h
	libnl-genl-3-dev:libnl3/netlink/genl/genl.h
	libzstd-dev:zstd.h
	zlib1g-dev:zlib.h
)

BUILD_PACKAGES=(
	gcc:cc
	make:make
	binutils:objcopy
	node-d3:/usr/share/nodejs/d3-sankey/dist/d3-sankey.min.js
	"${LIBRARY_PACKAGES[@]}"
)
if [ "$(uname -m)" = x86_64 ]; then
	BUILD_PACKAGES+=(
		clang:clang
		libbpf-dev:bpf/libbpf.h
		libipt-dev:intel-pt.h
		libzycore-dev:Zycore/Types.h
		libzydis-dev:Zydis/Zydis.h
	)
fi

DEB_PACKAGES=(
	debhelper:dh
	dh-dkms:dh_dkms
	libopenmpi-dev:mpicc
	libslurm-dev:slurm/spank.h
)

TEST_PACKAGES=(
	"${DEB_PACKAGES[@]}"
	bzip2:bzip2
	check:check.h
	chromium:chromium
	clang:clang
	clang-format:clang-format
	clang-tidy:clang-tidy
	default-jdk-headless:javac
	dkms:/usr/sbin/dkms
	g++:g++
	gdb:gdb
	gfortran:gfortran
	golang-go:go
	iproute2:ip
	jq:jq
	libclang-rt-dev:/usr/share/doc/libclang-rt-dev/copyright
	libomp-dev:/usr/share/doc/libomp-dev/copyright
	lintian:lintian
	linux-perf:perf
	lld:ld.lld
	node-typescript:tsc
	nodejs:node
	openmpi-bin:mpirun
	perl-base:perl
	pkgconf:pkg-config
	procps:pgrep
	shellcheck:shellcheck
	sparse:sparse
	sqlite3:sqlite3
	valgrind:valgrind
	xz-utils:xz
	zip:zip
	zstd:zstd
)

GUEST_PACKAGES=(
	cpio:cpio
	gcc-12:gcc-12
	xz-utils:xz
	zstd:zstd
)
X86_GUEST_PACKAGES=(qemu-system-x86:qemu-system-x86_64)
PPC_GUEST_PACKAGES=(
	gcc-powerpc64le-linux-gnu:powerpc64le-linux-gnu-gcc-12
	qemu-system-ppc:qemu-system-ppc64
)

is_present() {
	case $1 in
	/*) [ -e "$1" ] ;;
	*.h)
		[ -e "/usr/include/$1" ] ||
			"${CC:-cc}" -E -include "$1" -x c /dev/null
		;;
	*) command -v "$1" ;;
	esac >/dev/null 2>&1
}

# install_missing PACKAGE:PROOF...
install_missing() {
	local entry missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get)
	for entry; do
		is_present "${entry#*:}" || missing+=("${entry%%:*}")
	done
	((${#missing[@]})) || return 0

	if ! command -v apt-get >/dev/null; then
		echo "Install what Debian calls: ${missing[*]}" >&2
		return 1
	fi
	if [ "$(id -u)" != 0 ]; then
		if ! command -v sudo >/dev/null; then
			echo "As root, run: apt-get install ${missing[*]}" >&2
			return 1
		fi
		apt=(sudo "${apt[@]}")
	fi
	echo "Installing ${missing[*]}" >&2
	# One unreachable repository need not stop us.
	[ -n "${lists_are_fresh-}" ] || "${apt[@]}" -qq update </dev/null >&2 || true
	lists_are_fresh=yes
	"${apt[@]}" -qq install -y --no-install-recommends -o DPkg::Lock::Timeout=600 \
		"${missing[@]}" </dev/null >&2 && return
	echo "Could not install: ${missing[*]}" >&2
	return 1
}

install_for_building() {
	install_missing "${BUILD_PACKAGES[@]}"
}

install_for_packaging() {
	install_missing "${BUILD_PACKAGES[@]}" "${DEB_PACKAGES[@]}"
}

install_for_testing() {
	install_missing "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}"
}

# install_for_guest GUEST
install_for_guest() {
	local own=("${X86_GUEST_PACKAGES[@]}")
	[ "$1" != ppc64le ] || own=("${PPC_GUEST_PACKAGES[@]}")
	install_missing "${BUILD_PACKAGES[@]}" "${GUEST_PACKAGES[@]}" "${own[@]}"
}
