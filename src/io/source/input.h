/* The bytes under every reader: a file or a pipe, with one way to read, seek and interrupt both. */
#ifndef IO_SOURCE_INPUT_H
#define IO_SOURCE_INPUT_H

#include "io/source/live.h"

#include <stdatomic.h>

/* For a file that no longer holds what an earlier reading found. */
static inline gsig_status fail_changed(const char *name)
{
    return FAIL(GSIG_ERROR_DATA, "%s: the file changed while it was being read", name);
}

typedef struct input {
    char *name; /* the path, or "standard input" */
    bool standard;
    int64_t size;     /* GSIG_UNKNOWN for a pipe */
    int64_t position; /* of the next read; set it to seek */
    live_input live;

    /* The rest is private. */
    int fd, wake;
    atomic_bool interrupted;
    int64_t origin; /* a file: the descriptor's offset of position 0 */

    /* A pipe's first bytes are kept while readers try it, so that each can start from 0. */
    int64_t taken; /* from the pipe so far */
    uint8_t *head;
    size_t kept;
    bool keeping, ended;
} input;

/* Call input_close() even if this fails. */
gsig_status input_open(input *in, const char *path);
void input_close(input *in);

/* An input that someone else reads: it has a name, and can be interrupted. */
gsig_status input_open_name(input *in, const char *name);

/* The same for a URL, which is live. */
gsig_status input_open_url(input *in, const char *url);

static inline bool input_is_pipe(const input *in)
{
    return in->size == GSIG_UNKNOWN;
}

/* Reads `size` bytes, or fewer at the end. A pipe can be read from any position but those it has let go. */
gsig_status input_read(input *in, void *data, size_t size, size_t *got);

/* The same, but from a pipe it waits only for the first byte. */
gsig_status input_read_some(input *in, void *data, size_t size, size_t *got);

/* Reads from `offset` without moving; what is past the end reads as zeros. */
gsig_status input_peek(input *in, int64_t offset, void *data, size_t size);

/* For a file, from any thread: `size` bytes from `offset`, or fewer at the end. */
gsig_status input_read_at(const input *in, int64_t offset, void *data, size_t size, size_t *got);

/* Sets the position as lseek() would, and returns it; or -1, if it is out of range or from the end of a pipe. */
int64_t input_seek(input *in, int64_t offset, int whence);

/* Moves to the end. */
gsig_status input_drain(input *in);

/* Stops keeping a pipe's bytes, once a reader has taken it. */
void input_settle(input *in);

/* Calls live_begin_backup() for a pipe that has not been read since input_settle(). */
void input_begin_backup(input *in);

/* Makes a pipe a file, by reading all of it into a temporary one. */
gsig_status input_spool(input *in);

/* From now on the input is the `size` bytes of `fd`, such as a spool with its contents decoded. It takes `fd`. */
void input_replace(input *in, int fd, int64_t size);

/* From any thread. From then on, input_check() and every read fail with GSIG_ERROR_CANCELLED. */
void input_interrupt(input *in);
gsig_status input_check(const input *in);

#endif
