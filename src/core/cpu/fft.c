/* FFTW plans. They are made by estimate, so that the same sizes give the same bits in every run, and are
 * single-threaded: the kernels' workers each run a plan on a different row. */
#include "core/cpu/cpu.h"
#include "kernels/cpu/spectral/real_fft.h"

#include <fftw3.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>

#define MAX_UNFOLDED 65536 /* points; past this, the twiddles would take more to make and to fetch than they save */

typedef struct cpu_fft {
    kernel_fft base;
    gsig_dtype dtype;
    bool inverse;
    void *plan;       /* an fftw_plan or an fftwf_plan */
    int64_t unfolded; /* the size, if the plan is a complex transform of half that size; else 0 */
    float twiddles[];
} cpu_fft;

static pthread_mutex_t planner = PTHREAD_MUTEX_INITIALIZER; /* only running a plan is thread-safe in FFTW */

/* The planner is shared with every other user of FFTW in the process, and this makes them lock it as gpusig does. It
 * runs when the library loads, before most of them have begun. `planner` is still needed: if the program links FFTW's
 * OpenMP library, these calls reach that library and do nothing. */
__attribute__((constructor)) static void share_planner(void)
{
    fftw_make_planner_thread_safe();
    fftwf_make_planner_thread_safe();
}

static int run(const kernel_fft *base, void *in, void *out)
{
    const cpu_fft *fft = (const cpu_fft *)base;
    if (fft->dtype == GSIG_FLOAT32 && fft->inverse)
        fftwf_execute_dft_c2r(fft->plan, in, out);
    else if (fft->dtype == GSIG_FLOAT64 && fft->inverse)
        fftw_execute_dft_c2r(fft->plan, in, out);
    else if (fft->dtype == GSIG_FLOAT32)
        fftwf_execute_dft_r2c(fft->plan, in, out);
    else if (fft->dtype == GSIG_FLOAT64)
        fftw_execute_dft_r2c(fft->plan, in, out);
    else if (fft->dtype == GSIG_COMPLEX64)
        fftwf_execute_dft(fft->plan, in, out);
    else
        fftw_execute_dft(fft->plan, in, out);
    if (fft->unfolded)
        real_fft_unfold(out, fft->twiddles, fft->unfolded);
    return 0;
}

/* An estimate looks only at the alignment of `in` and `out`, and at whether they are the same. */
static void *plan(const fft_shape *shape, void *in, void *out)
{
    const int n = (int)shape->size, rows = (int)shape->batch, half = n / 2 + 1;
    const int sign = shape->inverse ? FFTW_BACKWARD : FFTW_FORWARD;
    if (shape->dtype == GSIG_FLOAT32 && shape->inverse)
        return fftwf_plan_many_dft_c2r(1, &n, rows, in, NULL, 1, half, out, NULL, 1, n, FFTW_ESTIMATE);
    if (shape->dtype == GSIG_FLOAT64 && shape->inverse)
        return fftw_plan_many_dft_c2r(1, &n, rows, in, NULL, 1, half, out, NULL, 1, n, FFTW_ESTIMATE);
    if (shape->dtype == GSIG_FLOAT32)
        return fftwf_plan_many_dft_r2c(1, &n, rows, in, NULL, 1, n, out, NULL, 1, half, FFTW_ESTIMATE);
    if (shape->dtype == GSIG_FLOAT64)
        return fftw_plan_many_dft_r2c(1, &n, rows, in, NULL, 1, n, out, NULL, 1, half, FFTW_ESTIMATE);
    if (shape->dtype == GSIG_COMPLEX64)
        return fftwf_plan_many_dft(1, &n, rows, in, NULL, 1, n, out, NULL, 1, n, sign, FFTW_ESTIMATE);
    return fftw_plan_many_dft(1, &n, rows, in, NULL, 1, n, out, NULL, 1, n, sign, FFTW_ESTIMATE);
}

static bool unfolds(const fft_shape *shape)
{
    return shape->dtype == GSIG_FLOAT32 && !shape->inverse && shape->batch == 1 && shape->size % REAL_FFT_UNIT == 0 &&
           shape->size <= MAX_UNFOLDED;
}

gsig_status cpu_fft_create(kernel_queue *queue, const fft_shape *shape, kernel_fft **out, size_t *size)
{
    (void)queue;
    if (shape->size > INT32_MAX)
        return FAIL(GSIG_ERROR_UNSUPPORTED, "a transform of %" PRId64 " points is too long for the CPU", shape->size);
    static _Alignas(64) char stand_ins[2][64];
    const int64_t unfolded = unfolds(shape) ? shape->size : 0;
    const fft_shape planned = unfolded ? (fft_shape){ GSIG_COMPLEX64, unfolded / 2, .batch = 1 } : *shape;
    cpu_fft *fft = malloc(sizeof(*fft) + (size_t)unfolded * sizeof(float));
    if (!fft)
        return fail_memory();

    *fft = (cpu_fft){ { .run = run, .batch = shape->batch }, planned.dtype, planned.inverse, .unfolded = unfolded };
    real_fft_twiddles(fft->twiddles, unfolded);
    pthread_mutex_lock(&planner);
    fft->plan = plan(&planned, stand_ins[0], stand_ins[1]);
    pthread_mutex_unlock(&planner);
    if (!fft->plan) {
        free(fft);
        return FAIL(GSIG_ERROR_UNSUPPORTED, "FFTW has no plan for %" PRId64 " points", shape->size);
    }
    *out = &fft->base;
    *size = 16384 + 4 * (size_t)shape->size * gsig_dtype_size(shape->dtype); /* FFTW does not say; a generous guess */
    return GSIG_OK;
}

void cpu_fft_destroy(kernel_fft *base)
{
    cpu_fft *fft = (cpu_fft *)base;
    pthread_mutex_lock(&planner);
    if (dtype_is_double(fft->dtype))
        fftw_destroy_plan(fft->plan);
    else
        fftwf_destroy_plan(fft->plan);
    pthread_mutex_unlock(&planner);
    free(fft);
}
