/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reads memsamp's trace files. Build with `pkg-config --cflags --libs memsamp`.
 *
 * The library never prints or exits. It owns every structure that it hands out,
 * so these can grow at their end without breaking a program. One thread at a
 * time may use a reader; separate readers share nothing.
 */
#ifndef MEMSAMP_TRACE_H
#define MEMSAMP_TRACE_H

#include <memsamp/model.h>

#ifdef __cplusplus
extern "C" {
#endif

#define MST_API __attribute__((visibility("default")))

struct mst_reader;

/* Later versions add types, of records and of events: pass over those. */
enum mst_record_type {
	MST_RECORD_WINDOW,
	MST_RECORD_HASHED,
	MST_RECORD_EVENT,
	MST_RECORD_TABLE,
};

struct mst_record {
	enum mst_record_type type;
	union {
		const struct mst_window *window;
		const struct mst_hashed *hashed;
		const struct mst_event *event;
		const struct mst_table *table;
	};
};

/*
 * Returns 0, or a negative errno: the system's, or
 *   -ENODATA          the file is empty
 *   -ENOEXEC          it is not a trace
 *   -EPROTONOSUPPORT  it is of a newer version
 *   -EBADMSG          it is damaged
 * Either way *@reader serves mst_message() and must be given to mst_close().
 */
MST_API int mst_open(const char *path, struct mst_reader **reader);
/* The same from where @fd stands. It may be a pipe, and stays the caller's. */
MST_API int mst_open_fd(int fd, struct mst_reader **reader);
MST_API void mst_close(struct mst_reader *reader);

/*
 * Returns 1 and a record that lasts until the next call, 0 at the end of a
 * whole or a cut file, or a negative errno, which later calls repeat.
 */
MST_API int mst_next(struct mst_reader *reader,
		     const struct mst_record **record);

/* Once mst_next() has returned 0: false if the file was cut short. */
MST_API bool mst_is_complete(const struct mst_reader *reader);

/* The cause and the remedy of an error or a cut, in one line; else NULL. */
MST_API const char *mst_message(const struct mst_reader *reader);

/* Bytes of the file that have been read or passed over. */
MST_API uint64_t mst_position(const struct mst_reader *reader);

/*
 * Lets mst_next() pass over chunks whose windows and events all lie outside
 * these times; others outside them still come. Returns 0, -ENOMEM, or -ENOENT
 * if there is no index to use, as in a cut file or a pipe.
 */
MST_API int mst_select_time(struct mst_reader *reader, uint64_t from_ns,
			    uint64_t to_ns);

/*
 * What these return lasts until mst_close(). An id is defined before the first
 * record that uses it; one that is not gives NULL. The info is all zero if the
 * file was cut before it.
 */
MST_API const struct mst_info *mst_get_info(const struct mst_reader *reader);
MST_API const struct mst_module *mst_get_module(const struct mst_reader *reader,
						uint32_t id);
MST_API const struct mst_site *mst_get_site(const struct mst_reader *reader,
					    uint32_t id);
MST_API const struct mst_code_block *
mst_get_code_block(const struct mst_reader *reader, uint32_t id);

#ifdef __cplusplus
}
#endif

#endif
