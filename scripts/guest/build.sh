# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Building for a guest. Needs $ROOT and $BUILD.

# shellcheck source=../packages.sh
. "$ROOT/scripts/packages.sh"

GUESTS=(x86-6.1 x86-6.12 ppc64le)
JOBS=${JOBS:-$(nproc)}
unset MAKEFLAGS MAKELEVEL

is_guest() {
	[[ $1 != *' '* && " ${GUESTS[*]} " = *" $1 "* ]]
}

# prepare_guest GUEST: installs and fetches what it lacks, and sets
#   $guest     its name
#   $unpacked  the folder with its kernel
#   $cross     the prefix of its compiler
#   $sysroot   where its libraries are, unless they are the host's
#   $programs  the build folder for its architecture
prepare_guest() {
	guest=$1 cross='' sysroot='' programs=$BUILD
	if [ "$(uname -m)" != x86_64 ]; then
		echo "Guests need an x86-64 host" >&2
		return 1
	fi
	install_for_guest "$guest" || return
	unpacked=$("$ROOT/scripts/guest/fetch" "$guest") || return
	[ "$guest" = ppc64le ] || return 0
	cross=powerpc64le-linux-gnu- programs=$BUILD/ppc64le
	sysroot=$("$ROOT/scripts/guest/fetch" sysroot)
}

# build_programs NAME...: makes $programs/NAME. A guest gets msctl stripped, so a
# cross build spends no time on debug information.
build_programs() {
	local folder=${programs#"$ROOT"/}
	mkdir -p "$programs"
	flock "$programs/lock" make -s -C "$ROOT" -j"$JOBS" BUILD="$folder" \
		${cross:+CC="${cross}gcc" SYSROOT="$sysroot" CFLAGS=-O2} \
		"${@/#/$folder/}" </dev/null >/dev/null
}

# build_module shipped|model [KBUILD_ARGUMENT...]: sets $module.
build_module() {
	local model=
	[ "$1" = shipped ] || model=y
	module=$BUILD/guests/$guest/$1/memsamp.ko
	"$ROOT/scripts/build-module" "$unpacked/kbuild" "${module%/*}" -s -j"$JOBS" \
		KCFLAGS="-Werror -g0" CROSS_COMPILE="$cross" MEMSAMP_MODEL=$model \
		"${@:2}" </dev/null >&2
}
