/* The header of NumPy's .npy, versions 1 to 3. */
#ifndef IO_NPY_HEADER_H
#define IO_NPY_HEADER_H

#include "core/common.h"

#define NPY_MAGIC "\x93NUMPY"

typedef struct npy_header {
    char descr[16]; /* "<f8" */
    bool fortran_order;
    int ndim;
    int64_t shape[2]; /* of the first axes */
} npy_header;

/* Gives `size` bytes, or fewer at the end. */
typedef gsig_status npy_read_fn(void *from, void *data, size_t size, size_t *got);

/* Reads from the magic string to the first element. */
gsig_status npy_read_header(const char *name, npy_read_fn *read, void *from, npy_header *header);

#endif
