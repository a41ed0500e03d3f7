// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "report/terminal.h"
#include "util/alloc.h"

#define BOLD "\033[1m"
#define FAINT "\033[2m"
#define CYAN "\033[36m"
#define PLAIN "\033[0m"

static const char *setting(const char *name)
{
	const char *value = getenv(name);

	return value && *value ? value : NULL;
}

static bool locale_is_utf8(void)
{
	const char *locale = setting("LC_ALL")		 ?:
				     setting("LC_CTYPE") ?:
							   setting("LANG");

	return locale &&
	       (strcasestr(locale, "UTF-8") || strcasestr(locale, "utf8"));
}

struct terminal terminal_of(FILE *out)
{
	bool is_terminal = isatty(fileno(out));
	bool is_capable =
		is_terminal && strcmp(setting("TERM") ?: "dumb", "dumb") != 0;

	return (struct terminal){
		.out = out,
		.is_terminal = is_terminal,
		.has_color = is_capable && !setting("NO_COLOR"),
		.has_blocks = is_capable && locale_is_utf8(),
	};
}

char *terminal_bar(const struct terminal *terminal, double share, size_t width)
{
	static const char *const eighths[] = { "",	 "\u258f", "\u258e",
					       "\u258d", "\u258c", "\u258b",
					       "\u258a", "\u2589", "\u2588" };
	double length = share > 0 ? fmin(share, 1) * (double)width : 0;
	char *bar = xcalloc(width + 1, strlen(eighths[8])), *end = bar;

	if (!terminal->has_blocks)
		return memset(bar, '#', lround(length));
	for (long left = lround(8 * length); left > 0; left -= 8)
		end = stpcpy(end, eighths[left < 8 ? left : 8]);
	return bar;
}

static void print_in(const struct terminal *terminal, const char *look,
		     const char *text)
{
	if (terminal->has_color)
		fprintf(terminal->out, "%s%s" PLAIN, look, text);
	else
		fputs(text, terminal->out);
}

void terminal_print_title(const struct terminal *terminal, const char *text)
{
	print_in(terminal, BOLD, text);
}

void terminal_print_aside(const struct terminal *terminal, const char *text)
{
	print_in(terminal, FAINT, text);
}

/* The characters stay, so that the note on them holds, and a copy reads well. */
static void print_shades(FILE *out, const char *text)
{
	/* Of the 256 colours, those along viridis, which is safe for all eyes. */
	static const int colors[sizeof(SHADES)] = { 220, 113, 36, 31, 61, 54 };

	for (; *text; text++) {
		const char *shade = strchr(SHADES, *text);

		if (shade)
			fprintf(out, "\033[30;48;5;%dm%c" PLAIN,
				colors[strlen(SHADES) - strlen(shade)], *text);
		else
			fputc(*text, out);
	}
}

void terminal_print_cell(const struct terminal *terminal, const char *text,
			 enum style style)
{
	if (style == STYLE_BAR)
		print_in(terminal, CYAN, text);
	else if (style == STYLE_SHADES && terminal->has_color)
		print_shades(terminal->out, text);
	else
		fputs(text, terminal->out);
}
