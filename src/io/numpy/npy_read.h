/* The NPY reader's state and functions, which the NPZ reader also uses. */
#ifndef IO_NUMPY_NPY_READ_H
#define IO_NUMPY_NPY_READ_H

#include "io/raw/element.h"
#include "io/reader.h"

typedef struct npy_reader {
    element type;
    bool channels_first; /* time is the second axis */
    int64_t declared;    /* frames that the header declares */
    int64_t frame_size;  /* bytes, as stored */
    int64_t begin;       /* the offset of the elements in the input */
    int64_t position;    /* the next frame */

    char *tile; /* if stored channel by channel: (channels, tile_capacity) decoded, from frame tile_begin to tile_end */
    int64_t tile_capacity, tile_begin, tile_end;
} npy_reader;

/* Whether a source is an array of (channels, frames). `source` may be NULL. */
bool npy_is_channels_first(gsig_source *source);

/* As in reader_class, for a state that starts with an npy_reader. */
gsig_status npy_open(reader *r);
gsig_status npy_read(reader *r, void *data, int64_t frames, int64_t *got);
gsig_status npy_seek(reader *r, int64_t frame, int64_t *position);
void npy_close(reader *r);

#endif
