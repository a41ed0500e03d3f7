/* SPDX-License-Identifier: GPL-2.0 */
/* Names without what a rebuild or another run changes. The caller frees them. */
#ifndef DIFF_NAMES_H
#define DIFF_NAMES_H

/* What has no symbol or no line is called "module+0x1a0". */
#define OFFSET_MARK "+0x"

/* @command is the recorded one, or NULL. */
char *lasting_function_name(const char *name, const char *command);
char *lasting_object_name(const char *name, const char *command);
/* The name, but one for all functions of a module that have none. */
char *family_of_function(const char *name, const char *command);
/* The allocating @function, or else the variable's name. Both may lack a @site. */
char *family_of_object(const char *name, const char *function, const char *site,
		       const char *command);

#endif
