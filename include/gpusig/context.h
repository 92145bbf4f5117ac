/* Devices, contexts and events. */
#ifndef GPUSIG_CONTEXT_H
#define GPUSIG_CONTEXT_H

#include <gpusig/status.h>

GSIG_BEGIN_DECLS

typedef enum gsig_device_kind { GSIG_DEVICE_AUTO, GSIG_DEVICE_CPU, GSIG_DEVICE_GPU } gsig_device_kind;

typedef struct gsig_device_info {
    gsig_device_kind kind;
    int index;         /* among the GPUs, from 0 */
    const char *name;  /* "NVIDIA H100 80GB HBM3" */
    int64_t memory;    /* bytes */
    int processors;    /* multiprocessors, or the CPU threads that this process may use */
    int capability;    /* 90 for compute capability 9.0; 0 for the CPU */
    int shared_memory; /* the most bytes of shared memory that a thread block may use; 0 for the CPU */
} gsig_device_info;

/* Counts the GPUs, which starts the driver. With none, *count is 0 and the call fails with GSIG_ERROR_NO_DEVICE
 * and the reason: no driver, too old a driver, no card, or a build without CUDA. */
GSIG_API gsig_status gsig_gpu_count(int *count);

/* Describes "cpu", "gpu" or "gpu:N". *info lives as long as the process. */
GSIG_API gsig_status gsig_device_describe(const char *device, const gsig_device_info **info);

/* One device, its memory pools, and one stream: work given to a context runs in order, and calls return before it is
 * done unless they say otherwise. One thread at a time; different contexts are independent. A context must outlive
 * every object made from it. It works in its GPU's primary CUDA context, and every call leaves the thread's current
 * CUDA context and device as they were. */
typedef struct gsig_context gsig_context;

#define GSIG_NO_STREAM ((void *)-1) /* NOLINT(performance-no-int-to-ptr): as in DLPack */

typedef struct gsig_context_params {
    size_t struct_size;
    const char *device; /* "auto", "cpu", "gpu" or "gpu:N". A GPU that is asked for never falls back. */
    /* For "auto": seconds of one CPU core that the job needs (gsig_op_work()); GSIG_UNKNOWN takes a GPU if there is
     * one. Choosing the CPU does not start the driver. */
    double work;
    int64_t threads; /* of the CPU backend; GSIG_AUTO is every core that the process may use */
    void *stream;    /* with a device of "gpu" or "gpu:N", a cudaStream_t to work on, which must outlive the context;
                        NULL is CUDA's default stream, and GSIG_NO_STREAM makes a new one */

    /* Set both functions or neither: another library's allocator, from which new arrays take their memory in place of
     * the pool. allocate() gives device memory that is aligned to 256 bytes, or NULL. Work on the context's stream may
     * still use the memory at release(), so the allocator must reuse it only in that stream's order. */
    void *(*allocate)(void *user, size_t size);
    void (*release)(void *user, void *memory);
    void *user;
} gsig_context_params;

#define GSIG_CONTEXT_DEFAULTS                                                                                          \
    .struct_size = sizeof(gsig_context_params), .device = "auto", .work = GSIG_UNKNOWN, .threads = GSIG_AUTO,          \
    .stream = GSIG_NO_STREAM, .allocate = NULL, .release = NULL, .user = NULL
#define GSIG_CONTEXT_PARAMS(...) ((gsig_context_params){ GSIG_CONTEXT_DEFAULTS, __VA_ARGS__ })

/* `params` may be NULL for the defaults. */
GSIG_API gsig_status gsig_context_create(const gsig_context_params *params, gsig_context **ctx);
GSIG_API void gsig_context_destroy(gsig_context *ctx);
GSIG_API const gsig_device_info *gsig_context_device(const gsig_context *ctx);

/* Waits for all the work given to the context. */
GSIG_API gsig_status gsig_context_sync(gsig_context *ctx);

/* The context's cudaStream_t, on which other CUDA code may queue work; NULL on the CPU. */
GSIG_API void *gsig_context_stream(const gsig_context *ctx);

/* For CUDA code of the caller's own: makes the context's GPU current on this thread, and returns the CUcontext that was
 * current, or NULL, for gsig_context_leave() to restore. On the CPU both functions do nothing. */
GSIG_API void *gsig_context_enter(const gsig_context *ctx);
GSIG_API void gsig_context_leave(const gsig_context *ctx, void *previous);

/* Bytes of device memory. Freed memory stays in the context's pool, for later allocations. Windows and filters
 * that are cached for later calls count as idle, and give way to any allocation. */
typedef struct gsig_pool_stats {
    size_t struct_size;
    size_t used, idle;
    size_t peak;  /* the maximum of `used` */
    size_t limit; /* the limit on used + idle; SIZE_MAX by default */
    size_t plans; /* in cached FFT plans, by estimate; they are outside the pool */
} gsig_pool_stats;

/* The result is valid until the next call on the context. */
GSIG_API const gsig_pool_stats *gsig_pool_get_stats(gsig_context *ctx);

/* Limits the pool's size. An allocation that would exceed the limit fails with GSIG_ERROR_MEMORY, and the context stays
 * usable. */
GSIG_API gsig_status gsig_pool_set_limit(gsig_context *ctx, size_t bytes);

/* Waits for the context, and gives its idle memory, pinned memory and FFT plans back to the system. */
GSIG_API gsig_status gsig_pool_trim(gsig_context *ctx);

/* Pinned host memory from the context's pool, which a GPU copies to and from at the full speed of its bus, with no
 * staging. No queued work may still use it when it is freed. */
GSIG_API gsig_status gsig_host_alloc(gsig_context *ctx, size_t size, void **memory);
GSIG_API void gsig_host_free(gsig_context *ctx, void *memory);

/* A point in a context's stream, with the time at which the device reached it. */
typedef struct gsig_event gsig_event;

GSIG_API gsig_status gsig_event_create(gsig_context *ctx, gsig_event **event);
GSIG_API void gsig_event_destroy(gsig_event *event);

/* Places the event after the work given so far, in place of its earlier position. */
GSIG_API gsig_status gsig_event_record(gsig_event *event);

/* Waits until the device reaches the event; returns at once if it was never recorded. */
GSIG_API gsig_status gsig_event_sync(gsig_event *event);

/* Makes the context's later work wait for the event, which may be another context's. Unless both are on GPUs, the
 * calling thread waits instead. */
GSIG_API gsig_status gsig_context_wait(gsig_context *ctx, gsig_event *event);

/* Waits for both events and gives the time between them. */
GSIG_API gsig_status gsig_event_elapsed(gsig_event *start, gsig_event *end, double *seconds);

/* Calls `task` once for each index below `count`, in any order, and returns when all are done. The calls share the
 * caller's thread and others that last for this call: `threads` in all, or one for each core if that is fewer. */
GSIG_API void gsig_parallel_for(int count, int threads, void (*task)(void *user, int index), void *user);

GSIG_END_DECLS

#endif
