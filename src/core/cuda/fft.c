/* cuFFT plans, each bound to its stream. */
#include "core/cuda/cuda.h"

#include <cufft.h>
#include <inttypes.h>
#include <stdlib.h>

#define PLAN_OVERHEAD ((size_t)2 << 20) /* twiddles and code */

#define CUFFT_FUNCTIONS(X)                                                                                             \
    X(Create)                                                                                                          \
    X(Destroy)                                                                                                         \
    X(SetAutoAllocation)                                                                                               \
    X(SetWorkArea) X(MakePlanMany64) X(SetStream) X(ExecR2C) X(ExecD2Z) X(ExecC2R) X(ExecZ2D) X(ExecC2C) X(ExecZ2Z)
#define AS_FIELD(name)  __typeof__(cufft##name) *name; /* NOLINT(bugprone-macro-parentheses) */
#define AS_SYMBOL(name) { "cufft" #name, &cufft.name },

static struct {
    CUFFT_FUNCTIONS(AS_FIELD)
} cufft;

static const cuda_symbol symbols[] = { CUFFT_FUNCTIONS(AS_SYMBOL) };
static cuda_library library = { .file = "libcufft.so." TEXT(CUFFT_VER_MAJOR),
                                .symbols = symbols,
                                .n_symbols = COUNT(symbols) };

typedef struct cuda_fft {
    kernel_fft base;
    cufftType type;
    int direction;
    cufftHandle plan;
    kernel_queue *queue;
} cuda_fft;

static cufftResult execute(const cuda_fft *fft, void *in, void *out)
{
    switch (fft->type) {
    case CUFFT_R2C:
        return cufft.ExecR2C(fft->plan, in, out);
    case CUFFT_D2Z:
        return cufft.ExecD2Z(fft->plan, in, out);
    case CUFFT_C2R:
        return cufft.ExecC2R(fft->plan, in, out);
    case CUFFT_Z2D:
        return cufft.ExecZ2D(fft->plan, in, out);
    case CUFFT_C2C:
        return cufft.ExecC2C(fft->plan, in, out, fft->direction);
    default:
        return cufft.ExecZ2Z(fft->plan, in, out, fft->direction);
    }
}

static int run(const kernel_fft *fft, void *in, void *out)
{
    const cuda_fft *own = (const cuda_fft *)fft;
    ON_DEVICE(own->queue->device);
    cufftResult result = CUFFT_SUCCESS;
    if (fft->work_size)
        result = cufft.SetWorkArea(own->plan, fft->work);
    result = result ? result : execute(own, in, out);
    return result ? CUFFT_ERROR_BASE + (int)result : 0;
}

static cufftResult make_plan(cuda_fft *fft, const fft_shape *shape, cudaStream_t stream)
{
    cufftResult result = cufft.Create(&fft->plan);
    if (result)
        return result;
    long long sizes[] = { shape->height, shape->size }, *n = sizes + !shape->height,
              *layout = shape->columns ? n : NULL;
    const long long stride = shape->columns ? shape->batch : 1, distance = shape->columns;
    result = cufft.SetAutoAllocation(fft->plan, 0);
    result = result ? result
                    : cufft.MakePlanMany64(fft->plan, shape->height ? 2 : 1, n, layout, stride, distance, layout,
                                           stride, distance, fft->type, shape->batch, &fft->base.work_size);
    result = result ? result : cufft.SetStream(fft->plan, stream);
    if (result)
        cufft.Destroy(fft->plan);
    return result;
}

/* Estimates a plan's memory, which cuFFT does not report. For a length with a large prime factor, cuFFT keeps
 * Bluestein's chirp and its spectrum. */
static size_t plan_size(const fft_shape *shape)
{
    return PLAN_OVERHEAD +
           (fft_has_large_factor(shape->size) ? 8 * (size_t)shape->size * gsig_dtype_size(shape->dtype) : 0);
}

gsig_status cuda_fft_create(kernel_queue *queue, const fft_shape *shape, kernel_fft **out, size_t *size)
{
    ON_DEVICE(queue->device);
    static const cufftType types[][2] = { [GSIG_FLOAT32] = { CUFFT_R2C, CUFFT_C2R },
                                          [GSIG_FLOAT64] = { CUFFT_D2Z, CUFFT_Z2D },
                                          [GSIG_COMPLEX64] = { CUFFT_C2C, CUFFT_C2C },
                                          [GSIG_COMPLEX128] = { CUFFT_Z2Z, CUFFT_Z2Z } };
    TRY(cuda_library_load(&library));
    cuda_fft *fft = malloc(sizeof(*fft));
    if (!fft)
        return fail_memory();

    *fft = (cuda_fft){ .base = { .run = run, .batch = shape->batch },
                       .type = types[shape->dtype][shape->inverse],
                       .direction = shape->inverse ? CUFFT_INVERSE : CUFFT_FORWARD,
                       .queue = queue };
    const cufftResult result = make_plan(fft, shape, queue->stream);
    if (result) {
        free(fft);
        const bool no_memory = result == CUFFT_ALLOC_FAILED || cuda_library_out_of_memory();
        return FAIL(no_memory ? GSIG_ERROR_MEMORY : GSIG_ERROR_DEVICE,
                    "cuFFT could not plan %" PRId64 " transforms of %" PRId64 " points: %s %d", shape->batch,
                    shape->size, no_memory ? "out of GPU memory, error" : "error", result);
    }
    /* cuFFT may still be setting the plan up on the default stream, for which a non-blocking stream does not wait. On a
     * busy GPU, a transform that ran at once could then fault. */
    cudaStreamSynchronize(cudaStreamLegacy);
    *out = &fft->base;
    *size = plan_size(shape);
    return GSIG_OK;
}

void cuda_fft_destroy(kernel_fft *fft)
{
    const cuda_fft *own = (const cuda_fft *)fft;
    ON_DEVICE(own->queue->device);
    cufft.Destroy(own->plan);
    free(fft);
}
