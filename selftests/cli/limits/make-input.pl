#!/usr/bin/perl
# SPDX-License-Identifier: GPL-2.0
#
# Usage: make-input.pl KIND NUMBER
# Prints an input in which what KIND names is as large as NUMBER.
use strict;
use warnings;

my ($kind, $n) = @ARGV;

sub checked {
	my $crc = 0xffffffff;
	for (unpack 'C*', $_[0]) {
		$crc ^= $_;
		$crc = $crc >> 1 ^ ($crc & 1 ? 0xedb88320 : 0) for 1 .. 8;
	}
	return $_[0] . pack 'V', ~$crc & 0xffffffff;
}

sub varint {
	my ($value) = @_;
	return $value < 128 ? chr $value : chr(128 | $value % 128) . varint($value >> 7);
}

sub record { return varint($_[0]) . varint(length $_[1]) . $_[1] }

# chunk TYPE RECORDS TEXT CONTROL SITES
sub chunk {
	my ($type, @sections) = @_;
	my $raw = join '', (map { varint($_) } 0 + @sections, map { length } @sections), @sections;
	open my $zstd, '|-', 'zstd -1 -qf -o frame' or die;
	print $zstd $raw;
	close $zstd or die;
	open my $frame, '<', 'frame' or die;
	my $stored = do { local $/; <$frame> };
	return checked(pack 'a4VV', $type, length $stored, length $raw) . $stored;
}

sub perf_record { return pack('Vvv', $_[0], 2, 8 + length $_[1]) . $_[1] }

sub auxtrace { return perf_record(71, pack 'Q<3V4', $_[0], 0, 0, 0, 1, $_[1], 0) }

my $mst = checked("\x89MST\r\n\x1a\n\1\0\0\0");
my $site = record(3, "\0" x 11);
my $perf = pack 'a8Q<', 'PERFILE2', 16;
# Page faults, with an instruction, a thread and an address.
my $event = pack 'VVQ<7', 1, 64, 2, 1, 11, 0, 0, 0, 0;
my $pt = $perf . perf_record(64, $event) . perf_record(70, pack 'V2x80', 1, 0);
my $drmemtrace = pack '(vvQ<)*', 25, 0, 7, 22, 4, 1;

my %inputs = (
	chunk => sub { $mst . checked(pack 'a4VV', 'DATA', 16, $n) },
	record => sub { $mst . chunk('DEFS', record(99, "\0" x $n)) },
	list => sub { $mst . chunk('DEFS', record(2, "\0" . varint($n) . "\0" x $n)) },
	window => sub {
		$mst . chunk('DEFS', $site) . chunk('DATA', record(5, "\0" x 14 . varint($n) . "\0" x 6),
			'', "\x10" x $n, "\1" . "\0\0" x $n);
	},
	definitions => sub { $mst . chunk('DEFS', $site x 65536) x ($n / 65536) },
	text => sub { $mst . chunk('INFO', '', "\0" x 2**22) x ($n / 2**22) },
	sites => sub {
		my $loads = pack '(vvQ<)*', map { (0, $_, 64) } 1 .. 64;
		join '', $drmemtrace, map { pack('vvQ<', 10, 1, $_) . $loads } 0 .. $n / 64;
	},
	threads => sub {
		print $drmemtrace;
		print pack '(vvQ<)*', 22, 4, $_, 0, 8, 64 for 1 .. $n;
		'';
	},
	names => sub { pack 'Q<3a120', 3, $n, 0, 'ID_TO_LINE' },
	events => sub { $perf . perf_record(64, $event) x $n },
	ids => sub { $perf . perf_record(64, $event . pack 'Q<*', 1 .. 4096) x ($n / 4096 + 1) },
	rings => sub { join '', $pt, map { auxtrace(8, $_) . "\0" x 8 } 1 .. $n },
	auxtrace => sub { $pt . auxtrace($n, 0) },
	# Each below the last, as Linux places them.
	mappings => sub {
		print $perf, perf_record(64, $event);
		print perf_record(1, pack 'VVQ<3a8', 1, 1, 2**40 - 8192 * $_, 4096, 0, '//anon') for 1 .. $n;
		perf_record(9, pack 'Q<VVQ<', 4096, 1, 1, 64);
	},
);

print $inputs{$kind}->();
