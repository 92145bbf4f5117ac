/* The header of NumPy's .npy, versions 1 to 3. */
#ifndef IO_NPY_HEADER_H
#define IO_NPY_HEADER_H

#include "pipeline/io/input.h"

#define NPY_MAGIC "\x93NUMPY"

typedef struct npy_header {
    char descr[16]; /* "<f8" */
    bool fortran_order;
    int ndim;
    int64_t shape[2]; /* of the first axes */
} npy_header;

/* Reads from the magic string to the first element. */
gsig_status npy_read_header(input *in, npy_header *header);

#endif
