/* The function table that hides CUDA and the CPU from the layers above. A stream is represented by its kernel_queue. */
#ifndef CORE_BACKEND_H
#define CORE_BACKEND_H

#include "core/common.h"
#include "kernels/queue.h"

#include <gpusig/context.h>

/* A new backend adds its id here, and its kernel tables to CONTEXT_KERNELS(). */
typedef enum backend_id { BACKEND_CPU, BACKEND_CUDA, BACKEND_COUNT } backend_id;

typedef enum memory_kind {
    MEMORY_DEVICE,
    MEMORY_PINNED, /* on the host, where the device can reach it without staging */
} memory_kind;

/* Where a caller's memory lies. To the CPU backend, all memory is PLACE_DEVICE. */
typedef enum memory_place { PLACE_PAGEABLE, PLACE_PINNED, PLACE_DEVICE } memory_place;

typedef struct row_copy {
    void *to;
    const void *from;
    int64_t to_stride, from_stride; /* bytes */
    size_t size;                    /* bytes in a row */
    int rows;
} row_copy;

typedef struct backend_event backend_event;

/* cuFFT packs real rows of an odd size in pairs, so that each takes the other's rounding errors and NaNs. Such rows
 * need a batch of 1. */
typedef struct fft_shape {
    gsig_dtype dtype; /* of the samples, floating point; real samples have size / 2 + 1 bins */
    int64_t size, batch;
    bool inverse;   /* unscaled, and free to overwrite its input */
    bool columns;   /* for complex samples on a GPU: transform the columns of a (size, batch) matrix, not rows */
    int64_t height; /* on a GPU, if not 0: transform planes of this many rows, along both axes */
} fft_shape;

/* Whether a size has a prime factor for which cuFFT has no radix, so that it takes Bluestein's method. */
static inline bool fft_has_large_factor(int64_t size)
{
    for (int factor = 2; factor <= 127; factor++)
        while (size % factor == 0)
            size /= factor;
    return size > 1;
}

/* `batch` products of row-major matrices: c (m, n), which is dense, = a (m, k) b (k, n). None is empty. */
typedef struct matrix_product {
    gsig_dtype dtype;
    int64_t m, n, k, batch;
    struct matrix_factor {
        const char *data;
        bool transposed;     /* columns are contiguous, rather than rows */
        int64_t pitch, step; /* elements to the next row (or column), and to the next matrix */
    } a, b;
    char *c;
    bool tf32;
    bool adjoint; /* b, which is transposed, is conjugated too */
} matrix_product;

/* Source code, and what it is compiled to. The compiler's results are allocated with malloc(). */
typedef struct program_source {
    const char *text, *name;
    const char *const *options; /* ended by NULL */
    int capability;
} program_source;

typedef struct program_code {
    char *symbol, *image, *log;
    size_t size; /* bytes in the image */
} program_code;

typedef struct backend_program backend_program;

typedef struct program_launch {
    unsigned grid[3], block[3];
    size_t shared;
    void **arguments;
} program_launch;

/* Any thread may call these, whichever CUDA context it has current, and that context stays current. A device is started
 * by making a stream on it. */
typedef struct backend {
    backend_id id;

    gsig_status (*count)(int *count);
    gsig_status (*describe)(int index, const gsig_device_info **info);

    /* The status and message for a kernel's error code. */
    gsig_status (*explain)(int index, int code);

    /* Aligned to 256 bytes. Only memory that no queued work uses may be released. */
    gsig_status (*allocate)(int index, memory_kind kind, size_t size, void **memory);
    void (*release)(int index, memory_kind kind, void *memory);
    gsig_status (*locate)(int index, const void *memory, memory_place *place);

    gsig_status (*stream_create)(int index, int processors, kernel_queue **stream);
    void (*stream_destroy)(kernel_queue *stream); /* waits for the stream's work */
    gsig_status (*stream_sync)(kernel_queue *stream);
    void (*device_sync)(int index); /* every stream, of every library; NULL on the CPU */

    /* For a caller's own stream; NULL on the CPU. event_record_aside() allows for a stream that is gone. */
    gsig_status (*stream_check)(int index, void *handle);
    gsig_status (*stream_borrow)(int index, int processors, void *handle, kernel_queue **stream);
    void (*event_record_aside)(backend_event *event, kernel_queue *stream);

    /* Queued. Either end of a copy may be on the host or the device. */
    gsig_status (*copy)(kernel_queue *stream, void *to, const void *from, size_t size);
    gsig_status (*copy_rows)(kernel_queue *stream, const row_copy *copy); /* strides from 1 to INT32_MAX */
    gsig_status (*zero)(kernel_queue *stream, void *memory, size_t size);

    /* An event is destroyed before the streams that it was recorded on. */
    gsig_status (*event_create)(int index, backend_event **event);
    void (*event_destroy)(backend_event *event);
    gsig_status (*event_record)(backend_event *event, kernel_queue *stream);
    gsig_status (*event_wait)(backend_event *event, kernel_queue *stream); /* the stream waits, not the caller */
    gsig_status (*event_sync)(backend_event *event);
    /* Both events must have been reached. */
    gsig_status (*event_elapsed)(backend_event *start, backend_event *end, double *seconds);

    gsig_status (*fft_create)(kernel_queue *stream, const fft_shape *shape, kernel_fft **fft, size_t *size);
    void (*fft_destroy)(kernel_fft *fft); /* once no queued work uses it */

    gsig_status (*multiply)(kernel_queue *stream, const matrix_product *product);

    /* NULL on the CPU. A parameter past the last has a size of 0. */
    gsig_status (*compiler_version)(int *version);
    gsig_status (*compile)(const program_source *source, program_code *code);
    gsig_status (*program_load)(int index, const program_code *code, backend_program **program);
    void (*program_unload)(backend_program *program); /* once no queued work uses it */
    size_t (*program_parameter_size)(const backend_program *program, int index);
    gsig_status (*program_run)(kernel_queue *stream, const backend_program *program, const program_launch *launch);

    /* A named range on the calling thread, for a profiler. */
    void (*range_begin)(const char *name);
    void (*range_end)(void);
} backend;

/* Without CUDA in the build, backend_cuda has only count() and describe(), which fail and say so. */
extern const backend backend_cpu, backend_cuda;

#endif
