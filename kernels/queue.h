/* The queue that kernels run on, and the types that every kernel family shares.
 *
 * A family's header declares its jobs and a table of functions, which cpu/ and cuda/ each fill. Those functions queue
 * the work and return 0 or their backend's error code. Jobs are copied; the memory they point to is the device's.
 * Callers validate: a kernel trusts its job, and is never given an empty job. */
#ifndef KERNELS_QUEUE_H
#define KERNELS_QUEUE_H

#include <gpusig/format.h>

/* Marks the declaration of a family's CUDA table, which a build without CUDA lacks and never uses. */
#define KERNEL_OPTIONAL __attribute__((weak, visibility("hidden")))

/* Marks inline arithmetic that both backends compile. */
#ifdef __CUDACC__
#define KERNEL_INLINE static inline __host__ __device__
#else
#define KERNEL_INLINE static inline __attribute__((always_inline, unused))
#endif

#define KERNEL_MAX_JOB 512 /* bytes */

/* Does items [begin, end) of a job. No two threads run with the same `worker` at once. */
typedef void (*kernel_task)(const void *job, int64_t begin, int64_t end, int worker);

typedef struct kernel_queue kernel_queue;
struct kernel_queue {
    int device;     /* CUDA: the device's index */
    void *stream;   /* CUDA: the cudaStream_t */
    int processors; /* multiprocessors, or CPU workers */
    size_t shared;  /* CUDA: the most shared memory of a block, in bytes */

    /* CUDA: the device's primary CUcontext, and a function that makes a context current and returns the previous
     * context. */
    void *context;
    void *(*swap_context)(void *context);

    /* CPU: after all earlier work, runs `task` over [0, count), shared among the workers `grain` items at a time. */
    void (*enqueue)(kernel_queue *queue, kernel_task task, const void *job, size_t size, int64_t count, int64_t grain);
};

/* A planned batch of transforms, from adjacent rows of `in` to adjacent rows of `out`, both aligned to 64
 * bytes. On CUDA, run() queues it; on the CPU, run() does it at once, and any worker may call it. */
typedef struct kernel_fft kernel_fft;
struct kernel_fft {
    int (*run)(const kernel_fft *fft, void *in, void *out);
    int64_t batch;
    void *work; /* CUDA: scratch memory for the transform, set by the plan's owner */
    size_t work_size;
};

#define FFT_ROW_UNIT 16 /* a multiple of this many elements keeps a row of any type aligned */

/* Sample n of channel c is element n * frame_stride + c * channel_stride. */
typedef struct kernel_signal {
    void *data;
    gsig_dtype dtype;
    int channels;
    int64_t frame_stride, channel_stride;
} kernel_signal;

KERNEL_INLINE bool dtype_is_complex(gsig_dtype dtype)
{
    return dtype == GSIG_COMPLEX64 || dtype == GSIG_COMPLEX128;
}

KERNEL_INLINE bool dtype_is_double(gsig_dtype dtype)
{
    return dtype == GSIG_FLOAT64 || dtype == GSIG_COMPLEX128;
}

/* True for bool too. */
KERNEL_INLINE bool dtype_is_integer(gsig_dtype dtype)
{
    return dtype > GSIG_COMPLEX128;
}

KERNEL_INLINE int dtype_parts(gsig_dtype dtype)
{
    return dtype_is_complex(dtype) ? 2 : 1;
}

/* The type of one part, real or imaginary. */
KERNEL_INLINE gsig_dtype dtype_real(gsig_dtype dtype)
{
    return dtype == GSIG_COMPLEX64 ? GSIG_FLOAT32 : dtype == GSIG_COMPLEX128 ? GSIG_FLOAT64 : dtype;
}

KERNEL_INLINE gsig_dtype dtype_floating(bool is_double, bool is_complex)
{
    if (is_complex)
        return is_double ? GSIG_COMPLEX128 : GSIG_COMPLEX64;
    return is_double ? GSIG_FLOAT64 : GSIG_FLOAT32;
}

/* What a sample of this type is multiplied by when it is read. */
KERNEL_INLINE double dtype_sample_scale(gsig_dtype dtype)
{
    return dtype == GSIG_INT16 ? 1 / 32768.0 : dtype == GSIG_INT32 ? 1 / 2147483648.0 : 1;
}

#endif
