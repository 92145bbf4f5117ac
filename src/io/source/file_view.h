/* A buffered view of a file, for formats that are read in many small pieces. */
#ifndef IO_SOURCE_FILE_VIEW_H
#define IO_SOURCE_FILE_VIEW_H

#include "io/source/input.h"

/* Set the input, and zero the rest. */
typedef struct file_view {
    const input *input;
    uint8_t *bytes;
    int64_t offset;
    size_t size, capacity;
} file_view;

/* Points `bytes` at `size` bytes that the file is known to have. They are valid until the next call. Any read from the
 * file is of at least `ahead` bytes. */
gsig_status file_view_at(file_view *v, int64_t offset, size_t size, size_t ahead, const uint8_t **bytes);
void file_view_free(file_view *v);

#endif
