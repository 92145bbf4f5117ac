/* A context, as the rest of the library sees it. */
#ifndef CORE_CONTEXT_H
#define CORE_CONTEXT_H

#include "core/backend.h"

typedef struct pool_block pool_block;
typedef struct fft_entry fft_entry;
typedef struct table_entry table_entry;
typedef struct array_storage array_storage;
typedef struct array_export array_export;
typedef struct expression_kernel expression_kernel;

typedef struct memory_pool {
    pool_block *used, *idle; /* the most recent block first */
    size_t used_size, idle_size, peak_size, limit;
    size_t cached_size; /* the part of `used_size` that is in idle tables; see table.h */
} memory_pool;

/* As in gsig_context_params. */
typedef struct array_allocator {
    void *(*allocate)(void *user, size_t size);
    void (*release)(void *user, void *memory);
    void *user;
} array_allocator;

struct gsig_context {
    const backend *backend;
    const gsig_device_info *device;
    kernel_queue *queue;
    memory_pool pools[2]; /* by memory_kind */
    fft_entry *plans;     /* the most recently used first */
    size_t plan_limit;
    table_entry *tables; /* the most recently acquired first */
    gsig_pool_stats stats;
    char *stage;   /* pinned: copies of small uploads, which the stream may not have reached */
    size_t staged; /* bytes of `stage` in use */

    array_allocator allocator;
    struct gsig_array *arrays; /* the most recent first */
    uint64_t arrays_made;
    array_export *_Atomic returned; /* DLPack tensors that were deleted, on any thread */
    expression_kernel *expressions;
};

/* A kernel family's table for this context's backend. */
#define CONTEXT_KERNELS(ctx, family)                                                                                   \
    ((__typeof__(&family##_kernels_cpu)[BACKEND_COUNT]){                                                               \
        [BACKEND_CPU] = &family##_kernels_cpu,                                                                         \
        [BACKEND_CUDA] = &family##_kernels_cuda,                                                                       \
    }[(ctx)->backend->id])

/* Turns a kernel's result into a status. */
static inline gsig_status context_check(const gsig_context *ctx, int code)
{
    return code ? ctx->backend->explain(ctx->device->index, code) : GSIG_OK;
}

/* Converts a caller's cudaStream_t to a queue's form, in which NULL means no stream and the default stream is
 * cudaStreamLegacy. */
static inline void *stream_handle(void *given)
{
    return given == GSIG_NO_STREAM ? NULL : given ? given : (void *)1;
}

/* Makes the later work of one GPU stream wait for the work already queued on another. */
gsig_status context_order(gsig_context *ctx, kernel_queue *first, kernel_queue *then);

/* Clean-up for the array functions: frees the memory of deleted DLPack tensors, and destroys the compiled
 * expressions. */
void exports_collect(gsig_context *ctx);
void expressions_destroy(gsig_context *ctx);

/* Pooled memory. Device memory may be freed while work on the context's stream still uses it, since its next user
 * queues behind that work. Pinned memory, and memory used on another stream, must be idle. */
gsig_status memory_alloc(gsig_context *ctx, memory_kind kind, size_t size, void **memory);
void memory_free(gsig_context *ctx, memory_kind kind, void *memory);

/* The bytes of the pool that an allocation of device memory takes. */
size_t memory_size(const gsig_context *ctx, const void *memory);

/* As memory_alloc(), for an array's device memory, which comes from the caller's allocator if the context has one. */
gsig_status memory_alloc_array(gsig_context *ctx, size_t size, void **memory);
void memory_free_array(gsig_context *ctx, void *memory);

/* Whether `address` is inside an allocation of pinned memory that is in use. */
bool memory_is_pinned(const gsig_context *ctx, const void *address);

/* Gives idle memory back until at most `keep` bytes of it remain. */
void memory_trim(gsig_context *ctx, memory_kind kind, size_t keep);

/* Copies host memory to the device; `host` may be reused on return. Coefficients and the like go through the pinned
 * stage, so the stream is waited for only when the stage is full, or for a large copy. */
gsig_status memory_upload(gsig_context *ctx, void *to, const void *host, size_t size);

/* As memory_upload(), into a new allocation, which the caller frees even if the copy fails. */
gsig_status memory_from_host(gsig_context *ctx, const void *host, size_t size, void **memory);

/* Plans are shared and cached; idle plans are kept within a limit, by default FFT_CACHE_SIZE bytes. A plan has scratch
 * from the pool only while it is held. */
#define FFT_CACHE_SIZE ((size_t)64 << 20)
gsig_status fft_acquire(gsig_context *ctx, const fft_shape *shape, const kernel_fft **fft);
void fft_release(gsig_context *ctx, const kernel_fft *fft);

/* Destroys idle plans until at most `keep` bytes of them remain, and returns the bytes that remain. */
size_t fft_trim(gsig_context *ctx, size_t keep);

#endif
