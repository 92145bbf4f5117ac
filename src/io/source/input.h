/* The byte stream under every reader: a file or a pipe, with one way to read, seek and interrupt both. */
#ifndef IO_SOURCE_INPUT_H
#define IO_SOURCE_INPUT_H

#include "io/source/live.h"

#include <stdatomic.h>

/* The error for a file that no longer holds what an earlier reading found. */
static inline gsig_status fail_changed(const char *name)
{
    return FAIL(GSIG_ERROR_DATA, "%s: the file changed while it was being read", name);
}

/* Gives the next `size` bytes of `from`, or fewer at the end. */
typedef gsig_status read_function(void *from, void *data, size_t size, size_t *got);

typedef struct input {
    char *name; /* the path, or "standard input" */
    bool standard;
    int64_t size;     /* GSIG_UNKNOWN for a pipe */
    int64_t position; /* of the next read; set it to seek */
    live_input live;

    /* The rest is private. */
    int fd, wake;
    atomic_bool interrupted;
    int64_t origin; /* for a file: the descriptor's offset of position 0 */

    /* A pipe's first bytes are kept while readers try it, so that each can start from 0. */
    int64_t taken; /* bytes read from the pipe so far */
    uint8_t *head;
    size_t kept;
    bool keeping, ended;
} input;

/* Call input_close() even if this fails. */
gsig_status input_open(input *in, const char *path);
void input_close(input *in);

/* Opens an input that other code reads: it has only a name, and can be interrupted. */
gsig_status input_open_name(input *in, const char *name);

/* As input_open_name(), for a URL, which is live. */
gsig_status input_open_url(input *in, const char *url);

static inline bool input_is_pipe(const input *in)
{
    return in->size == GSIG_UNKNOWN;
}

/* Reads `size` bytes, or fewer at the end. A pipe can be read from any position whose bytes are still kept or yet to
 * come. */
gsig_status input_read(input *in, void *data, size_t size, size_t *got);

/* As input_read(), but for a pipe waits only for the first byte. */
gsig_status input_read_some(input *in, void *data, size_t size, size_t *got);

/* Reads from `offset` without moving; what is past the end reads as zeros. */
gsig_status input_peek(input *in, int64_t offset, void *data, size_t size);

/* For a file, from any thread: `size` bytes from `offset`, or fewer at the end. */
gsig_status input_read_at(const input *in, int64_t offset, void *data, size_t size, size_t *got);

/* Sets the position as lseek() would, and returns it; returns -1 if the position is out of range or relative to the end
 * of a pipe. */
int64_t input_seek(input *in, int64_t offset, int whence);

/* Moves to the end of the input. */
gsig_status input_drain(input *in);

/* Stops keeping a pipe's bytes, once a reader has accepted the input. */
void input_settle(input *in);

/* Calls live_begin_backup() for a pipe that has not been read since input_settle(). */
void input_begin_backup(input *in);

/* Turns a pipe into a file, by copying all of it to a temporary file. */
gsig_status input_spool(input *in);

/* From now on the input is the `size` bytes of `fd`, such as a spool with its contents decoded. The input takes
 * ownership of `fd`. */
void input_replace(input *in, int fd, int64_t size);

/* The same for a temporary file of what `read` gives until it gives nothing. `read` may read the input. */
gsig_status input_replace_by(input *in, read_function *read, void *from);

/* From any thread. From then on, input_check() and every read fail with GSIG_ERROR_CANCELLED. */
void input_interrupt(input *in);
gsig_status input_check(const input *in);

#endif
