#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The Debian packages: lintian, what they install, and the module that DKMS builds.

# They are installed in a mount namespace, so that this machine stays as it is.
if [ $# = 0 ] && unshare -m true 2>/dev/null; then
	exec unshare -m bash "$0" --in-namespace
fi

# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

have dpkg-deb || skip_all "this is not a Debian system"
unset MAKEFLAGS

# With the tools built, make writes nothing in the build folder, which other tests use.
prefix="$TMP/a b&c|d"
(umask 077 && make_there install install-dkms KDIR= PREFIX="$prefix" DESTDIR=) >make.log 2>&1
check_eq "make install takes any PREFIX, and all may read what it installs" "0 " \
	"$? $(find "$prefix" ! -perm -o=r)"
check_eq "its files name that PREFIX" "3" "$(grep -lF "$prefix/" \
	"$prefix"/lib/{pkgconfig/memsamp.pc,memsamp/plugstack.conf,systemd/system/memsamp.service} | wc -l)"
REPLAY=(replay -b openmp -t 2 -p UNIFORM:8:1 -l 64)
check "replay finds its plugin there" "$prefix/bin/msctl" "${REPLAY[@]}"

DPKG_DEB_COMPRESSOR_TYPE=gzip DPKG_DEB_COMPRESSOR_LEVEL=1 check "make deb" make_there deb DEB_DIR="$TMP/debs"
check_eq "gives four packages" "libmemsamp-dev libmemsamp0 memsamp memsamp-dkms" \
	"$(for file in debs/*.deb; do dpkg-deb -f "$file" Package; done | sort | paste -sd ' ')"
check "lintian has no error and no warning" \
	lintian --allow-root --fail-on error,warning debs/*.deb

for file in debs/*.deb; do
	dpkg-deb -x "$file" root
done
version=$("$MSCTL" --version)
version=${version#* }
MSCTL=$TMP/root/usr/bin/msctl
check_eq "they have msctl's version" "$version" "$(dpkg-deb -f "$file" Version)"
check_eq "no text in them names the checkout" "" "$(grep -rIlF "$ROOT/" root)"
check_eq "and so have the scripts" "msctl $version msctl $version" \
	"$(root/usr/bin/memsamp-cluster --version) $(MSCTL='' root/usr/bin/memsamp-monitor --version)"
check_match "removing them stops the service" "deb-systemd-invoke stop 'memsamp.service'" \
	"$(dpkg-deb -I debs/memsamp_*.deb prerm)"
check_eq "each command has a man page that lists its options" "" "$(
	for command in $("$MSCTL" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\).*/\1/p'); do
		page=$(zcat "root/usr/share/man/man1/msctl-$command.1.gz" | sed 's/\\-/-/g')
		for option in "$command" $("$MSCTL" "$command" --help | grep -o -- '--[a-z-]*'); do
			[[ $page = *"$option"* ]] || echo "$command $option"
		done
	done
)"

# completions WORD...: what the last word may become.
completions() (
	# shellcheck source=../../packaging/completion.bash
	. root/usr/share/bash-completion/completions/msctl
	COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
	_memsamp "$1" "${*: -1}" "${*: -2:1}"
	echo "${COMPREPLY[*]}"
)
check_eq "commands complete" "start status stop" "$(completions "$MSCTL" st)"
check_eq "and options" "--ratio" "$(completions "$MSCTL" record --rat)"
check_eq "and views" "summary,regions summary,reuse" "$(completions "$MSCTL" report --view summary,re)"
check_eq "and the admin script's verbs" "check collect" "$(completions root/usr/bin/memsamp-cluster c)"

if have systemd-analyze; then
	sed "s|/usr/bin|$TMP/root&|" root/lib/systemd/system/memsamp.service >memsamp.service
	check_eq "systemd accepts the unit" "" "$(systemd-analyze verify --man=no ./memsamp.service 2>&1 | grep memsamp)"
else
	skip "systemd accepts the unit" "systemd-analyze is not installed"
fi

# shellcheck source=../../scripts/guest/build.sh
. "$ROOT/scripts/guest/build.sh"
prepare_guest x86-6.1 2>trouble || skip_all "$(tail -n 1 trouble)"
[[ ${1-} = --in-namespace && -L /lib && $(</proc/filesystems) = *overlay* ]] ||
	skip_all "installing them away from this machine needs root, overlayfs and a merged /usr"
release=$(cut -d '"' -f 2 "$unpacked/kbuild/include/generated/utsrelease.h")
# shellcheck source=cluster/overlay.sh
. "$ROOT/selftests/cli/cluster/overlay.sh"

# From here on, the machine's only kernel is the guest's, and there is no systemd to ask.
leave_this_machine() {
	local folder
	mount -t tmpfs tmpfs /run || return
	for folder in /usr /etc /var/lib /var/log /var/cache; do
		overlay $folder || return
	done
	for folder in /boot /lib/modules /var/lib/dkms; do
		[[ $folder = /boot && ! -d /boot ]] ||
			{ mkdir -p $folder && mount -t tmpfs tmpfs $folder; } || return
	done
	mkdir "/lib/modules/$release" && ln -s "$unpacked/kbuild" "/lib/modules/$release/build"
}

# Debug information would only slow the module's build.
run_dpkg() {
	PATH=$PATH:/usr/sbin:/sbin KCFLAGS=-g0 DEBIAN_FRONTEND=noninteractive \
		unshare -n dpkg --no-triggers --force-unsafe-io "$@"
}

# installed ARGUMENT...: runs the installed msctl with the checkout hidden.
installed() {
	# shellcheck disable=SC2016 # For the inner shell.
	unshare -m sh -c 'mount -t tmpfs tmpfs "$BUILD" && mount -t tmpfs tmpfs "$ROOT" &&
		exec /usr/bin/msctl "$@"' sh "$@"
}

leave_this_machine || exit 1
check "dpkg installs them" run_dpkg --install debs/*.deb
check "and DKMS builds the module for the guest's kernel" \
	cp "/lib/modules/$release/updates/dkms/memsamp.ko" built.ko
check "with no checkout, msctl records" installed record -o true.mst -- true
check "writes a page" installed report --html page.html true.mst
check "and replays" installed "${REPLAY[@]}"
check "dpkg purges them" run_dpkg --purge memsamp{,-dkms} libmemsamp{0,-dev}
check_eq "and DKMS the module" "" "$(find /lib/modules /var/lib/dkms -name '*memsamp*')"
check_match "the guest loads that module, and records with it" '"source": "step"' \
	"$("$ROOT/scripts/vm" x86-6.1 --add built.ko -- sh -c 'insmod built.ko &&
		msctl record --source step -- true && msctl report --json && rmmod memsamp' 2>&1)"
