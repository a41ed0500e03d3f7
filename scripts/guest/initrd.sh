# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# A guest's only file system, put together in the folder $image.
# Needs what prepare_guest and build_module set.
# shellcheck disable=SC2154

# ldd cannot run another architecture's loader. cross_libraries FILE...
cross_libraries() {
	local name folder
	for name in $(readelf -d "$@" 2>/dev/null | sed -n 's/.*(NEEDED).*\[\(.*\)]/\1/p'); do
		[ ! -e "$image/lib/$name" ] || continue
		for folder in "$sysroot"{,/usr}/lib/"${cross%-}" "/usr/${cross%-}/lib"; do
			[ -e "$folder/$name" ] || continue
			cp -L "$folder/$name" "$image/lib/"
			cross_libraries "$folder/$name"
			break
		done
	done
}

# add_libraries FILE...: those that the programs among them load.
add_libraries() {
	if [ -n "$cross" ]; then
		cross_libraries "$@"
		ln -s lib "$image/lib64"
		return
	fi
	{
		# libc loads this one late, to end a thread.
		echo /lib/x86_64-linux-gnu/libgcc_s.so.1
		ldd "$@" 2>/dev/null | sed -n 's|^\t\(.* => \)\?\(/.*\) (0x.*|\2|p' || true
	} | sort -u | while read -r name; do
		# Outside the loader's own folders, the host may rely on its cache.
		install -D "$name" "$image/$(realpath -sm "$name")"
		[[ $name = /lib* ]] || ln -sf "$(realpath -sm "$name")" "$image/lib/"
	done
}

# Busybox's shell expands nothing between single quotes.
quoted() {
	local word
	for word; do
		printf "'%s' " "${word//\'/\'\\\'\'}"
	done
}

# make_initrd: prints an archive with "${files[@]}" that runs "${command[@]}".
make_initrd() {
	local name found=()
	mkdir -p "$image"/{bin,dev,etc,lib,proc,root,run,sys,tmp,usr,work}
	ln -s ../bin "$image/usr/bin"
	cp -r "$unpacked/drivers" "$image/lib/"
	cp "$unpacked/bin/busybox" "$image/bin/"
	install "$ROOT/scripts/guest/init" "$image/"
	"${cross}strip" --strip-debug -o "$image/bin/msctl" "$programs/msctl"
	"${cross}strip" --strip-debug -o "$image/work/memsamp.ko" "$module"
	if ((${#files[@]})); then
		cp -RL -t "$image/work" -- "${files[@]}"
		mapfile -d '' found < <(find -L "${files[@]}" -type f \
			\( -perm -u+x -o -name '*.so*' \) -print0)
	fi
	add_libraries "$programs/msctl" "${found[@]}"

	printf '%s\n' root:x:0:0::/root:/bin/sh user:x:1000:1000::/tmp:/bin/sh \
		nobody:x:65534:65534::/tmp:/bin/sh >"$image/etc/passwd"
	printf '%s\n' root:x:0: user:x:1000: nogroup:x:65534: >"$image/etc/group"
	quoted "${command[@]}" >"$image/etc/command"
	chmod -R u+w,a+rX "$image"
	chmod 1777 "$image/tmp" "$image/work"
	(cd "$image" && find . -print0 | cpio -0 -o -H newc -R 0:0 --quiet)
}
