// SPDX-License-Identifier: GPL-2.0
#include "report/html/fit.h"
#include "report/html/frame.h"
#include "util/alloc.h"

extern const char page_style[], d3_script[], frame_script[];

/* The policy keeps the page off the network, whatever a name may hold. */
static const char head[] =
	"<!DOCTYPE html>\n"
	"<html lang=\"en\">\n"
	"<meta charset=\"utf-8\">\n"
	"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
	"script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:\">\n"
	"<meta name=\"generator\" content=\"memsamp " MEMSAMP_VERSION "\">\n"
	"<link rel=\"icon\" href=\"data:,\">\n"
	"<title>memsamp</title>\n";

static int write_piece(const char *text, size_t length, void *out)
{
	for (size_t i = 0; i < length; i++)
		if (text[i] == '<')
			fputs(ESCAPED_LESS_THAN, out);
		else
			putc(text[i], out);
	return 0;
}

void html_write(FILE *out, const char *script, json_t *data)
{
	fit_page_data(data);
	fprintf(out, "%s<style>\n%s</style>\n", head, page_style);
	fputs("<body>\n"
	      "<noscript>This report is drawn by JavaScript. It needs no network.</noscript>\n"
	      "<script type=\"application/json\" id=\"data\">\n",
	      out);
	if (json_dump_callback(data, write_piece, out, PAGE_JSON_FLAGS))
		out_of_memory();
	fprintf(out,
		"\n</script>\n<script>\n%s</script>\n<script>\n%s%s"
		"showPage(JSON.parse(document.getElementById('data').textContent));\n"
		"</script>\n</body>\n</html>\n",
		d3_script, frame_script, script);
}
