/* Samples with no header. SigMF's samples are the same, with a metadata file beside them. */
#ifndef IO_RAW_RAW_H
#define IO_RAW_RAW_H

#include "io/raw/element.h"
#include "io/reader.h"
#include "io/writer.h"

/* The state of a raw or SigMF reader starts with this struct. */
typedef struct raw_reader {
    element type;
    int64_t frame_size; /* bytes, as stored */
    int64_t position;   /* the next frame */
} raw_reader;

/* A container's variant is the element that its extension stands for, or 0 if the extension stands for none. */
#define RAW_REAL(kind, width)    ((kind) << 8 | (width) << 1)
#define RAW_COMPLEX(kind, width) (RAW_REAL(kind, width) | 1)

/* From a variant that is not 0. */
static inline element raw_element(int variant)
{
    return (element){
        .kind = (char)(variant >> 8), .width = variant >> 1 & 127, .is_complex = variant & 1, .scaled = true
    };
}

/* Fills in the state, and the reader's fields that follow from it. */
gsig_status raw_describe(reader *r, element type, int64_t channels);

/* Warns of any bytes after the last whole frame of `bytes`. */
void raw_check_remainder(reader *r, int64_t bytes);

gsig_status raw_seek(reader *r, int64_t frame, int64_t *position);

/* The state of a raw or SigMF writer starts with this struct. */
typedef struct raw_writer {
    element type;
    gsig_output *output; /* where the samples go */
} raw_writer;

/* The element to store if the output's name does not say: the type asked for, or else the input's. */
element raw_choose(const writer *w);

/* Fills in the state, and tells the sink which type to give the writer. */
gsig_status raw_start(writer *w, element type, gsig_output *output);

gsig_status raw_write(writer *w, const void *data, size_t count);
gsig_status raw_finish(writer *w);

#endif
