/* The functions that make up the CUDA backend. */
#ifndef CORE_CUDA_CUDA_H
#define CORE_CUDA_CUDA_H

#include "core/backend.h"

#include <cuda_runtime_api.h>

/* A kernel's error code is a cudaError_t, or this plus a cufftResult. */
#define CUFFT_ERROR_BASE 0x10000

#define TEXT_OF(x) #x
#define TEXT(x)    TEXT_OF(x)

typedef struct cuda_stream {
    kernel_queue queue;
    bool borrowed;
    void *blas; /* a cublasHandle_t, created for the stream's first matrix product */
} cuda_stream;

/* The status and message for the result of a call that was `doing` something. */
gsig_status cuda_check(cudaError_t error, const char *doing);

gsig_status cuda_count(int *count);
gsig_status cuda_describe(int index, const gsig_device_info **info);

/* Fails if the process was forked after CUDA had started. */
gsig_status cuda_check_fork(void);

/* Starts a device, if need be. Thread-safe. */
gsig_status cuda_start(int index);

/* The primary CUcontext of a device that has started. */
void *cuda_primary_context(int index);

/* Makes a CUcontext, or NULL, current on this thread, and returns the previous context. */
void *cuda_swap_context(void *context);

static inline void cuda_restore_context(void *const *callers)
{
    cuda_swap_context(*callers);
}

/* Makes a device that has started current until the end of the enclosing block. Every call of the runtime needs this,
 * even to destroy something: on a thread with no context, the runtime would start device 0 and leave it current. */
#define ON_DEVICE(index)                                                                                               \
    __attribute__((cleanup(cuda_restore_context), unused)) void *const callers_context =                               \
        cuda_swap_context(cuda_primary_context(index))

typedef struct cuda_symbol {
    const char *name;
    void *pointer; /* points to the function pointer that receives the symbol */
} cuda_symbol;

/* The driver, or one of the toolkit's libraries, which are large and slow to load. */
typedef struct cuda_library {
    const char *file;
    const char *companion; /* NULL, or a pattern for files beside the library that it opens by name alone */
    const cuda_symbol *symbols;
    int n_symbols;
    bool loaded;
} cuda_library;

/* Loads the library on the first call that succeeds. Thread-safe. */
gsig_status cuda_library_load(cuda_library *library);

/* Whether the current device has too little memory left for a library to load its kernels. The libraries report that as
 * an internal error, or as a failure to start. */
bool cuda_library_out_of_memory(void);

gsig_status cuda_fft_create(kernel_queue *queue, const fft_shape *shape, kernel_fft **out, size_t *size);
void cuda_fft_destroy(kernel_fft *fft);

gsig_status cuda_multiply(kernel_queue *queue, const matrix_product *product);
void cuda_blas_destroy(cuda_stream *stream);

gsig_status cuda_compiler_version(int *version);
gsig_status cuda_compile(const program_source *source, program_code *code);
gsig_status cuda_program_load(int index, const program_code *code, backend_program **program);
void cuda_program_unload(backend_program *program);
size_t cuda_program_parameter_size(const backend_program *program, int index);
gsig_status cuda_program_run(kernel_queue *queue, const backend_program *program, const program_launch *launch);

#endif
