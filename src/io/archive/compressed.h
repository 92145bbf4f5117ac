/* Inputs that are one compressed file: gzip, xz or zstd. */
#ifndef IO_ARCHIVE_COMPRESSED_H
#define IO_ARCHIVE_COMPRESSED_H

#include "io/source/input.h"

#define COMPRESSION_HEAD 6 /* bytes that tell the compression */

typedef struct compression {
    const char *name;
    const char *signature;
    size_t size; /* of the signature */
    int kind;    /* private */
} compression;

/* NULL if the input is not compressed. */
const compression *compression_of(const uint8_t head[COMPRESSION_HEAD]);

/* Gives the first `size` bytes of a file's contents, or fewer if there are no more. */
gsig_status compressed_peek(const input *in, const compression *c, void *data, size_t size, size_t *got);

/* Replaces a file by its contents. `truncated` says whether a gzip stream breaks off; other damage is an error. */
gsig_status compressed_unpack(input *in, const compression *c, bool *truncated);

#endif
