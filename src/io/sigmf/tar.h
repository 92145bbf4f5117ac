/* As much of the tar format as a SigMF archive needs. */
#ifndef IO_SIGMF_TAR_H
#define IO_SIGMF_TAR_H

#include "io/source/input.h"

#include <limits.h>

#define TAR_BLOCK     512
#define TAR_NAME_SIZE 100 /* of a name that needs no header of its own, with its terminator */

typedef struct tar_member {
    char name[PATH_MAX]; /* its end, at least; empty past the last member */
    int64_t begin, size; /* of its bytes in the archive, which may end sooner */
} tar_member;

/* Moves to the next regular file; start from zeros. `in` is a file, not a pipe. */
gsig_status tar_next(const input *in, tar_member *member);

/* For a regular file with no owner or date. */
void tar_make_header(uint8_t block[TAR_BLOCK], const char *name, int64_t size);

#endif
