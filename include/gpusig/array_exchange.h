/* Arrays to and from other contexts and other libraries. A `stream` is a cudaStream_t, so NULL is CUDA's default
 * stream; it cannot be cudaStreamPerThread. GSIG_NO_STREAM asks for no ordering. A CPU context accepts only NULL and
 * GSIG_NO_STREAM. */
#ifndef GPUSIG_ARRAY_EXCHANGE_H
#define GPUSIG_ARRAY_EXCHANGE_H

#include <gpusig/array.h>

GSIG_BEGIN_DECLS

struct DLManagedTensor;

/* A copy, in C order, on another context of any device. Later work on either context is ordered after it. */
GSIG_API gsig_status gsig_array_to_context(const gsig_array *array, gsig_context *ctx, gsig_array **copy);

typedef struct gsig_wrap_params {
    size_t struct_size;
    void *data; /* the first element: on the context's device or pinned, and aligned to an element's size */
    gsig_dtype dtype;
    int ndim;
    const int64_t *shape;
    const int64_t *strides; /* in elements; NULL for C order */
    void *stream;           /* the owner's stream: the context waits for the work already queued on it */

    /* Called when the last view is destroyed, after a wait for the context unless `stream` is the context's own stream.
     * May be NULL. */
    void (*release)(void *user);
    void *user;
} gsig_wrap_params;

#define GSIG_WRAP_DEFAULTS    .struct_size = sizeof(gsig_wrap_params), .dtype = GSIG_FLOAT32
#define GSIG_WRAP_PARAMS(...) ((gsig_wrap_params){ GSIG_WRAP_DEFAULTS, __VA_ARGS__ })

/* An array over memory that is owned elsewhere. If this fails, release() is not called. */
GSIG_API gsig_status gsig_array_wrap(gsig_context *ctx, const gsig_wrap_params *params, gsig_array **array);

/* An array over a DLPack tensor's memory. On success the array owns the tensor, and deletes it. */
GSIG_API gsig_status gsig_array_from_dlpack(gsig_context *ctx, struct DLManagedTensor *tensor, void *stream,
                                            gsig_array **array);

/* A tensor that shares the array's memory. `stream` is the consumer's: it waits for the context's work so far, and the
 * memory is not reused until the work queued on that stream before the tensor's deletion is done. With GSIG_NO_STREAM,
 * this call waits, and the context waits for the whole device before it reuses the memory. Any thread may delete the
 * tensor, while the context and the stream exist. */
GSIG_API gsig_status gsig_array_to_dlpack(const gsig_array *array, void *stream, struct DLManagedTensor **tensor);

GSIG_END_DECLS

#endif
