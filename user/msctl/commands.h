/* SPDX-License-Identifier: GPL-2.0 */
/* The subcommands. Each gets its own name as argv[0] and returns a status. */
#ifndef MSCTL_COMMANDS_H
#define MSCTL_COMMANDS_H

#define DEFAULT_TRACE "memsamp.mst"

/* Beside EXIT_SUCCESS and EXIT_FAILURE. */
#define EXIT_USAGE 2

int cmd_record(int argc, char **argv);
int cmd_start(int argc, char **argv);
int cmd_status(int argc, char **argv);
int cmd_stop(int argc, char **argv);
int cmd_report(int argc, char **argv);
int cmd_diff(int argc, char **argv);
int cmd_merge(int argc, char **argv);
int cmd_estimate(int argc, char **argv);
int cmd_patterns(int argc, char **argv);
int cmd_replay(int argc, char **argv);
int cmd_dump(int argc, char **argv);
int cmd_import(int argc, char **argv);
int cmd_export(int argc, char **argv);
int cmd_instrument(int argc, char **argv);
int cmd_doctor(int argc, char **argv);

/* Prints "msctl: ..." as one line on stderr. */
void message(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The same, pointing to the command's --help. Returns EXIT_USAGE. */
int usage_error(const char *command, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/*
 * Explains what getopt_long() refused, given its @result and an option string
 * that starts with ':'. Returns EXIT_USAGE.
 */
int option_error(char **argv, int result);

#endif
