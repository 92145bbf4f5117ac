/* A buffered view of a file, for formats that are read in many small pieces. */
#ifndef IO_INSTRUMENT_VIEW_H
#define IO_INSTRUMENT_VIEW_H

#include "pipeline/io/input.h"

/* Set the input, and zero the rest. */
typedef struct view {
    const input *input;
    uint8_t *bytes;
    int64_t offset;
    size_t size, capacity;
} view;

/* Points at `size` bytes that the file is known to have, until the next call. If it must read, it reads at least
 * `ahead`. */
gsig_status view_at(view *v, int64_t offset, size_t size, size_t ahead, const uint8_t **bytes);
void view_free(view *v);

#endif
