/* cuFFT plans, each bound to its stream and with a work area of its own. */
#include "core/cuda/cuda.h"

#include <cufft.h>
#include <inttypes.h>
#include <stdlib.h>

#define TEXT_OF(x) #x
#define TEXT(x)    TEXT_OF(x)

#define PLAN_OVERHEAD ((size_t)2 << 20) /* twiddles and code, which cuFFT does not report */

#define CUFFT_FUNCTIONS(X)                                                                                             \
    X(Create) X(Destroy) X(MakePlanMany64) X(SetStream) X(ExecR2C) X(ExecD2Z) X(ExecC2C) X(ExecZ2Z)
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
    cufftHandle plan;
} cuda_fft;

static int run(const kernel_fft *base, void *in, void *out)
{
    const cuda_fft *fft = (const cuda_fft *)base;
    const cufftResult result = fft->type == CUFFT_R2C   ? cufft.ExecR2C(fft->plan, in, out)
                               : fft->type == CUFFT_D2Z ? cufft.ExecD2Z(fft->plan, in, out)
                               : fft->type == CUFFT_C2C ? cufft.ExecC2C(fft->plan, in, out, CUFFT_FORWARD)
                                                        : cufft.ExecZ2Z(fft->plan, in, out, CUFFT_FORWARD);
    return result ? CUFFT_ERROR_BASE + (int)result : 0;
}

static cufftResult make_plan(cuda_fft *fft, const fft_shape *shape, cudaStream_t stream, size_t *work_size)
{
    cufftResult result = cufft.Create(&fft->plan);
    if (result)
        return result;
    long long n = shape->size;
    result = cufft.MakePlanMany64(fft->plan, 1, &n, NULL, 1, 0, NULL, 1, 0, fft->type, shape->batch, work_size);
    result = result ? result : cufft.SetStream(fft->plan, stream);
    if (result)
        cufft.Destroy(fft->plan);
    return result;
}

gsig_status cuda_fft_create(kernel_queue *queue, const fft_shape *shape, kernel_fft **out, size_t *size)
{
    static const cufftType types[] = { [GSIG_FLOAT32] = CUFFT_R2C,
                                       [GSIG_FLOAT64] = CUFFT_D2Z,
                                       [GSIG_COMPLEX64] = CUFFT_C2C,
                                       [GSIG_COMPLEX128] = CUFFT_Z2Z };
    TRY(cuda_library_load(&library));
    cuda_fft *fft = malloc(sizeof(*fft));
    if (!fft)
        return fail_memory();

    *fft = (cuda_fft){ .base = { run, shape->batch }, .type = types[shape->dtype] };
    const cufftResult result = make_plan(fft, shape, queue->stream, size);
    if (result) {
        free(fft);
        const bool no_memory = result == CUFFT_ALLOC_FAILED;
        return FAIL(no_memory ? GSIG_ERROR_MEMORY : GSIG_ERROR_DEVICE,
                    "cuFFT could not plan %" PRId64 " transforms of %" PRId64 " points: %s %d", shape->batch,
                    shape->size, no_memory ? "out of GPU memory, error" : "error", result);
    }
    *out = &fft->base;
    *size += PLAN_OVERHEAD;
    return GSIG_OK;
}

void cuda_fft_destroy(kernel_fft *fft)
{
    cufft.Destroy(((cuda_fft *)fft)->plan);
    free(fft);
}
