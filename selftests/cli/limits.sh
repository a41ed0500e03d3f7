#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Input past each limit in Documentation/limits.md, in 1 GiB of address space.

# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

if ! have perl || ! have zstd; then
	skip_all "it needs perl and zstd"
fi

# Each takes a second or less. The rest is for slow machines.
CPU_SECONDS=4
MiB=$((1 << 20))

capped() (
	ulimit -v $((1 << 20)) -t $CPU_SECONDS
	exec "$MSCTL" "$@"
)

# refuses NAME PATTERN ARGUMENT...
refuses() {
	check_refusal "$1" 1 "$2" capped "${@:3}"
}

make_input() {
	perl "$ROOT/selftests/cli/limits/make-input.pl" "$@"
}

# repeated TEXT BYTES
repeated() {
	perl -e 'print $ARGV[0] x ($ARGV[1] / length $ARGV[0])' "$@"
}

# bomb FILE COUNT: that many copies of stdin, compressed.
bomb() {
	zstd -1 -q | perl -0777 -e "print <STDIN> x $2" >>"$1"
}

while read -r kind most; do
	make_input "$kind" "$most" >in
	check "a $kind of $most is read" capped dump in
	make_input "$kind" $((most + 1)) >in
	refuses "and one more is not" "damaged at byte" report in
done <<-END
	record $((16 * MiB))
	list $MiB
	window 65536
END

while read -r kind number pattern; do
	make_input "$kind" "$number" >in
	refuses "$kind: $number" "$pattern" report in
done <<-END
	chunk $((64 * MiB + 1)) damaged at byte 16
	definitions $((65 * MiB)) over 128 MiB of sites and names
	text $((4096 * MiB)) over 128 MiB of sites and names
	names 196609 at most 196608 names
	events 16385 more than 16384 events
	ids $((4 * MiB + 1)) more than 4194304 event ids
	rings 16385 more than 16384 CPUs
	auxtrace $((2048 * MiB + 1)) the limit is 2 GiB
END

# A report needs more than the cap for what comes before these two limits.
make_input sites $((2 * MiB + 1)) >in
refuses "instructions" "more than 2097152 different instructions" import in -o out
if awk '/^MemAvailable:/ { exit $2 < 2 ^ 21 }' /proc/meminfo; then
	check "with more memory they are read" "$MSCTL" import in -o out
else
	skip "with more memory they are read" "under 2 GiB is available"
fi
make_input threads $((MiB + 1)) >in
refuses "threads" "more than 1048576 threads" import in -o out

make_input mappings 262200 >in
check_match "mappings past the limit are left out" "limit is 262,144 mappings" \
	"$(capped dump in 2>&1)"

printf ' L 00601040,8\n L 00601040,%d\n' $((16 * MiB + 1)) >in
refuses "the size of an access" "line 2" report in

echo ' L 00601040,8' | zstd -q >in
repeated x $((4 * MiB)) | bomb in 260
printf '\n L 00601040,8\n' | zstd -q >>in
check_refusal "a line of over 1 GiB is passed over" 0 "passed over 1 line" capped dump in

refuses "endless text before a record" "not a memsamp trace" report <(yes title)
refuses "an endless line before one" "not a memsamp trace" report /dev/zero
{ yes title | head -n 101 && printf 'ip,addr,kind\n0x1,0x10,load\n'; } >in
refuses "101 lines before a CSV header" "line" import in --format csv -o out

echo '0x1 0x2 0 1.5 0' >run.trace
repeated $'1 1 0 1\n' $((8 * MiB)) | bomb run.binanlys 100
refuses "the lines of a .binanlys file" "more than 2097152 lines" report run.trace
rm run.binanlys
{ printf '1 1 0 1 0 0 ' && repeated x 1000000 && echo; } | bomb run.binanlys 4096
refuses "its names" "more than 256 MiB of names" report run.trace
echo DSO: | zstd -q >in
{ repeated x 1000000 && echo ' 1'; } | bomb in 4096
refuses "the names of MemGaze's modules" "more than 256 MiB of names" import in --format memgaze -o out

# Links are quicker to make than files.
mkdir many
touch many/a many/b
perl -e 'link "many/" . ($_ % 2 ? "a" : "b"), "many/$_" for 1 .. 65535'
refuses "the files in a folder" "over 65536 files" report many
if have zip; then
	seq -f many/%g 4097 | zip -q0 many.zip -@
	refuses "and in a zip file" "over 4096 files" report many.zip
else
	skip "and in a zip file" "zip is not installed"
fi

zstd -q <run.trace | gzip | zstd -q | gzip | zstd -q >in
refuses "layers of compression" "more than 4 times" report in
# The heads of streams that ask for 2 GiB and for 1.5 GiB.
printf '\x28\xb5\x2f\xfd\x00\xa8\x09\x00\x00x' >in
refuses "zstd's history" "more history than 1 GiB" report in
printf '\xfd7zXZ\0\0\0\xff\x12\xd9\x41\x02\x00\x21\x01\x25\0\0\0\x3b\x78\x7b\x41\x01\0\0x' >in
refuses "xz's history" "more history than 1 GiB" report in

# suite NAME PATTERN START PIECE: the piece goes on for 2 GiB.
suite() {
	printf %s "$3" | zstd -q >in
	repeated "$4" $((2 * MiB)) | bomb in 1024
	refuses "$1" "$2" replay -b serial -f in
}

suite "a suite's entries" "more than 262144 entries" '[' '{},'
suite "its indices" "indices need .* memory" '[{"pattern": [' '1,'
suite "a long string" "longer than 2 MiB" '[{"name": "' x
suite "a long value" "longer than 2 MiB" '[{"notes": [' '{},'
suite "a deep value" "depth" '[{"notes": ' '['
suite "its names" "more than 16 MiB of names" '[' "{\"name\": \"$(repeated x 100000)\"},"
refuses "results to plot" "longer than 32 MiB" replay --plot out in
for pattern in UNIFORM:100000000:1 MS1:100000000:1:1 LAPLACIAN:50000000:1:1; do
	check_refusal $pattern 2 "indices need .* memory" capped replay -b serial -p $pattern
done

is_x86 || exit 0
head -c 64 "$MSCTL" >in
truncate -s 9G in
refuses "a program's size" "larger than 8 GiB" instrument in -o out
rm in
truncate -s 7G in
refuses "a large file that is none" "not an ELF file" instrument in -o out
echo 'char far[3UL << 30]; void _start(void) { far[1] = far[0]; }' >far.c
"${CC:-gcc}" -nostdlib -static -o far far.c
refuses "a program's span" "2 GiB that an instruction can reach" instrument far -o out
