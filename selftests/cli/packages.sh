#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The Debian packages: lintian, what they install, and the module that DKMS builds.

# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

have dpkg-deb || skip_all "this is not a Debian system"
unset MAKEFLAGS
check "make deb" make -C "$ROOT" deb BUILD="${BUILD#"$ROOT"/}"
check_eq "gives four packages" "libmemsamp-dev libmemsamp0 memsamp memsamp-dkms" \
	"$(for file in "$BUILD"/deb/*.deb; do dpkg-deb -f "$file" Package; done | sort | paste -sd ' ')"
check "lintian has no error and no warning" \
	lintian --allow-root --fail-on error,warning "$BUILD"/deb/*.deb

for file in "$BUILD"/deb/*.deb; do
	dpkg-deb -x "$file" root
done
version=$("$MSCTL" --version)
version=${version#* }
MSCTL=$TMP/root/usr/bin/msctl
check_eq "they have msctl's version" "$version" "$(dpkg-deb -f "$file" Version)"
check_eq "no text in them names the checkout" "" "$(grep -rIlF "$ROOT/" root)"
check "replay finds its plugin there" "$MSCTL" replay -b openmp -t 2 -p UNIFORM:8:1 -l 64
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
	sed "s|=/usr/bin|=$TMP/root/usr/bin|" root/lib/systemd/system/memsamp.service >memsamp.service
	check_eq "systemd accepts the unit" "" "$(systemd-analyze verify --man=no ./memsamp.service 2>&1 | grep memsamp)"
else
	skip "systemd accepts the unit" "systemd-analyze is not installed"
fi

# shellcheck source=../../scripts/guest/build.sh
. "$ROOT/scripts/guest/build.sh"
prepare_guest x86-6.1 2>trouble || skip_all "$(tail -n 1 trouble)"
unshare -m true 2>/dev/null || skip_all "keeping DKMS's signing key off this machine needs root"
release=$(cut -d '"' -f 2 "$unpacked/kbuild/include/generated/utsrelease.h")
mkdir dkms
# shellcheck disable=SC2016 # For the inner shell.
check "DKMS builds the module for the guest's kernel" unshare -m sh -c \
	'mount --bind dkms /var/lib/dkms && exec /usr/sbin/dkms "$@"' sh build "memsamp/$version" \
	-k "$release" --kernelsourcedir "$unpacked/kbuild" --sourcetree "$TMP/root/usr/src"
cp dkms/memsamp/"$version/$release"/*/module/memsamp.ko built.ko
check_match "which loads it, and records with it" '"source": "step"' \
	"$("$ROOT/scripts/vm" x86-6.1 --add built.ko -- sh -c 'insmod built.ko &&
		msctl record --source step -- true && msctl report --json && rmmod memsamp' 2>&1)"
