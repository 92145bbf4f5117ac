/* Writing compressed files and tar headers, through libarchive. */
#ifndef IO_ARCHIVE_PACK_H
#define IO_ARCHIVE_PACK_H

#include "io/sink/output.h"

#define TAR_BLOCK     512
#define TAR_NAME_SIZE 100 /* of a name that needs no header of its own, with its terminator */

typedef struct packer packer;

/* Compresses to `output` if the container's `extension`, or else the output's name, ends in .gz, .xz or .zst. If
 * neither does, `*p` is NULL. Call pack_close() even if this fails. */
gsig_status pack_open(gsig_output *output, const char *extension, packer **p);
gsig_status pack_write(packer *p, const void *data, size_t size);

/* Ends the compressed stream. */
gsig_status pack_finish(packer *p);
void pack_close(packer *p);

/* Writes at `offset` the one block that heads a regular file with no owner or date. A header can so be written after
 * its member, once the size is known. */
gsig_status pack_tar_header(gsig_output *output, int64_t offset, const char *name, int64_t size);

#endif
