/* Reading archives and compressed files, through libarchive. */
#ifndef IO_ARCHIVE_UNPACK_H
#define IO_ARCHIVE_UNPACK_H

#include "io/source/input.h"

/* A compressed file is read as an archive of one member. gzip has a reader of its own; see gzip.h. */
typedef enum unpack_kind { UNPACK_ZIP, UNPACK_TAR, UNPACK_XZ, UNPACK_ZSTD } unpack_kind;

typedef struct unpack_member {
    const char *name;    /* valid until the next member; NULL past the last */
    int64_t begin, size; /* of a tar member's bytes in the input, which may end sooner */
} unpack_member;

typedef struct unpacker unpacker;

/* `in` is a file, not a pipe, and must outlive the unpacker. Call unpack_close() even if this fails. */
gsig_status unpack_open(const input *in, unpack_kind kind, unpacker **opened);
void unpack_close(unpacker *u);

/* Moves to the next regular file. */
gsig_status unpack_next(unpacker *u, unpack_member *member);

/* Gives the member's next `size` bytes, or fewer at its end, which is where a wrong checksum is found. A
 * read_function, whose `user` is the unpacker. */
gsig_status unpack_read(void *user, void *data, size_t size, size_t *got);

#endif
