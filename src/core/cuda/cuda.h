/* The CUDA backend's parts. */
#ifndef CORE_CUDA_CUDA_H
#define CORE_CUDA_CUDA_H

#include "core/backend.h"

#include <cuda_runtime_api.h>

/* A kernel's error code is a cudaError_t, or this plus a cufftResult. */
#define CUFFT_ERROR_BASE 0x10000

/* The status and message for the result of a call that was `doing` something. */
gsig_status cuda_check(cudaError_t error, const char *doing);

gsig_status cuda_count(int *count);
gsig_status cuda_describe(int index, const gsig_device_info **info);
gsig_status cuda_enter(int index);

typedef struct cuda_symbol {
    const char *name;
    void *pointer; /* to the function pointer that receives it */
} cuda_symbol;

/* One of the toolkit's libraries, which are large and slow to load. */
typedef struct cuda_library {
    const char *file;
    const cuda_symbol *symbols;
    int n_symbols;
    bool loaded;
} cuda_library;

/* Loads it on the first call that succeeds. Thread-safe. */
gsig_status cuda_library_load(cuda_library *library);

gsig_status cuda_fft_create(kernel_queue *queue, const fft_shape *shape, kernel_fft **out, size_t *size);
void cuda_fft_destroy(kernel_fft *fft);

#endif
