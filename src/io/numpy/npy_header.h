/* The header of NumPy's .npy, versions 1 to 3. */
#ifndef IO_NUMPY_NPY_HEADER_H
#define IO_NUMPY_NPY_HEADER_H

#include "io/source/input.h"

#include <gpusig/array.h>

#define NPY_MAGIC "\x93NUMPY"

typedef struct npy_header {
    char descr[16]; /* "<f8" */
    bool fortran_order;
    int ndim;
    int64_t shape[GSIG_MAX_DIMS]; /* the first GSIG_MAX_DIMS axes */
} npy_header;

/* Reads from the magic string to the first element. */
gsig_status npy_read_header(const char *name, read_function *read, void *from, npy_header *header);
gsig_status npy_read_input_header(input *in, npy_header *header);

#define NPY_HEADER_ROOM 320

/* Writes a version 1 header. Returns its size: a multiple of 64, as NumPy aligns data, and 128 for any signal's
 * shape. */
size_t npy_format_header(char header[NPY_HEADER_ROOM], const char *descr, bool fortran_order, int ndim,
                         const int64_t *shape);

#endif
