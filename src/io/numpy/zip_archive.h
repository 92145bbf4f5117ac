/* The members of a zip archive, through libzip. */
#ifndef IO_NUMPY_ZIP_ARCHIVE_H
#define IO_NUMPY_ZIP_ARCHIVE_H

#include "io/source/input.h"

typedef struct zip_archive zip_archive;

/* `in` is a file, not a pipe, and must outlive the archive. Call zip_archive_close() even if this fails. */
gsig_status zip_archive_open(const input *in, zip_archive **archive);
void zip_archive_close(zip_archive *archive);

int64_t zip_archive_count(const zip_archive *archive);

/* A member's name. Never NULL; it lives as long as the archive. */
const char *zip_archive_name(const zip_archive *archive, int64_t index);

/* Goes to the start of a member. */
gsig_status zip_archive_select(zip_archive *archive, int64_t index);

/* Reads the member's next `size` bytes, or fewer at the end, which is where a wrong CRC is found. */
gsig_status zip_archive_read(zip_archive *archive, void *data, size_t size, size_t *got);

#endif
