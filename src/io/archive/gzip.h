/* Reading gzip, through zlib. libarchive does not check gzip's CRC, so it gives wrong numbers from a damaged file, and
 * it drops the end of a truncated one. */
#ifndef IO_ARCHIVE_GZIP_H
#define IO_ARCHIVE_GZIP_H

#include "io/source/input.h"

#define ZLIB_CONST
#include <zlib.h>

typedef struct gzip_reader {
    bool truncated; /* once the end is reached: the stream broke off. Other damage is an error. */

    /* The rest is private. */
    const input *in;
    int64_t offset;
    z_stream stream;
    uint8_t buffer[1 << 15];
} gzip_reader;

/* `in` is a file, not a pipe. Call gzip_close() even if this fails. */
gsig_status gzip_open(gzip_reader *g, const input *in);
void gzip_close(gzip_reader *g);

/* A read_function, whose `user` is the gzip_reader. */
gsig_status gzip_read(void *user, void *data, size_t size, size_t *got);

#endif
