/* Each allocation of a function fails in turn. The call must say so and keep nothing, and the context must then give
 * the same result as one that never failed. */
#include "fault.h"
#include "support/support.h"

#include <string.h>

#define LENGTH 300
#define RATE   8000

typedef struct inputs {
    gsig_array *x;      /* LENGTH */
    gsig_array *matrix; /* 15 by 20 */
    gsig_array *iq;     /* LENGTH, complex */
    gsig_array *taps;   /* 9 */
    gsig_array *spectra;
} inputs;

/* A function's results; those past the first are optional. */
typedef gsig_status function(const inputs *in, gsig_array *out[3]);

static const double sos[] = { 0.2, 0.4, 0.2, 1, -0.4, 0.2, 1, 2, 1, 1, -0.5, 0.5 };
static const double b[] = { 0.1, 0.3, 0.3, 0.1 }, a[] = { 1, -0.6, 0.4, -0.05 };

#define CHAIN(...) gsig_chain_apply(in->x, RATE, -1, &GSIG_CHAIN_PARAMS(__VA_ARGS__), out)

/* clang-format off */
#define FUNCTIONS(F) \
    F(add, gsig_add(gsig_of(in->x), gsig_of(in->iq), NULL, out)) \
    F(clip, gsig_clip(in->x, gsig_float(0), gsig_float(0.5), NULL, out)) \
    F(astype, gsig_array_astype(in->x, GSIG_FLOAT64, out)) \
    F(var, gsig_var(in->matrix, 0, 1, out)) \
    F(norm, gsig_norm(in->matrix, 1, 3, out)) \
    F(cumsum, gsig_cumsum(in->matrix, GSIG_ALL_AXES, out)) \
    F(histogram, gsig_histogram(in->x, 10, NULL, out, out + 1)) \
    F(argsort, gsig_argsort(in->matrix, 0, out)) \
    F(stack, gsig_stack((gsig_array *[]){ in->x, in->x }, 2, 1, out)) \
    F(pad, gsig_array_pad(in->matrix, 0, 3, 4, GSIG_PAD_ODD, out)) \
    F(matmul, gsig_matmul(in->x, in->iq, NULL, out)) \
    F(rfft2, gsig_rfft2(in->matrix, NULL, out)) \
    F(irfft, gsig_irfft(in->iq, NULL, out)) \
    F(fftshift, gsig_fftshift(in->matrix, 0, out)) \
    F(correlate, gsig_correlate(in->x, in->taps, NULL, out)) \
    F(fftconvolve, gsig_fftconvolve(in->x, in->iq, NULL, out)) \
    F(oaconvolve, gsig_oaconvolve(in->x, in->taps, NULL, out)) \
    F(convolve2d, gsig_convolve2d(in->matrix, in->matrix, NULL, out)) \
    F(sosfilt, gsig_sosfilt(in->matrix, &GSIG_SOSFILT_PARAMS(.sos = sos, .n_sections = 2, .axis = 0), out)) \
    F(lfilter, gsig_lfilter(in->x, &GSIG_LFILTER_PARAMS(.b = b, .n_b = 4, .a = a, .n_a = 4, .zi = b), out)) \
    F(sosfiltfilt, gsig_sosfiltfilt(in->x, sos, 2, NULL, out)) \
    F(filtfilt, gsig_filtfilt(in->x, b, 4, a, 4, NULL, out)) \
    F(upfirdn, gsig_upfirdn(in->x, &GSIG_UPFIRDN_PARAMS(.taps = b, .n_taps = 4, .up = 3, .down = 2), out)) \
    F(resample_poly, gsig_resample_poly(in->x, &GSIG_RESAMPLE_POLY_PARAMS(.up = 3, .down = 7), out)) \
    F(resample, gsig_resample(in->x, &GSIG_RESAMPLE_PARAMS(.num = 200, .window = "hann"), out)) \
    F(decimate, gsig_decimate(in->x, &GSIG_DECIMATE_PARAMS(.factor = 3), out)) \
    F(stft, gsig_stft(in->x, RATE, &GSIG_STFT_PARAMS(.nperseg = 32), out, out + 1, out + 2)) \
    F(istft, gsig_istft(in->spectra, RATE, NULL, out, out + 1)) \
    F(welch, gsig_welch(in->x, RATE, &GSIG_WELCH_PARAMS(.nperseg = 32, .average = GSIG_AVERAGE_MEDIAN), out, out + 1)) \
    F(coherence, gsig_coherence(in->x, in->iq, RATE, &GSIG_WELCH_PARAMS(.nperseg = 32), out, out + 1)) \
    F(periodogram, gsig_periodogram(in->x, RATE, &GSIG_PERIODOGRAM_PARAMS(.window = "chebwin(60)"), out, out + 1)) \
    F(mfcc, gsig_mfcc(in->x, RATE, \
                      &GSIG_MEL_PARAMS(.nfft = 64, .n_mels = 8, .n_mfcc = 4, .units = GSIG_MEL_DB, .top_db = 60), out)) \
    F(hilbert2, gsig_hilbert2(in->matrix, NULL, out)) \
    F(envelope, gsig_envelope(in->x, NULL, out, out + 1)) \
    F(argrelmax, gsig_argrelmax(in->matrix, NULL, out)) \
    F(find_peaks, gsig_find_peaks(in->x, \
                                  &GSIG_FIND_PEAKS_PARAMS(.distance = 5, .width.min = gsig_int(1)), out, NULL)) \
    F(medfilt_nd, gsig_medfilt_nd(in->matrix, NULL, out)) \
    F(wiener, gsig_wiener(in->x, NULL, out)) \
    F(savgol, gsig_savgol_filter(in->x, NULL, out)) \
    F(detrend, gsig_array_detrend(in->matrix, NULL, out)) \
    F(czt, gsig_czt(in->x, NULL, out)) \
    F(cepstrum, gsig_complex_cepstrum(in->x, NULL, out, out + 1)) \
    F(cwt, gsig_cwt(in->x, &GSIG_CWT_PARAMS(.widths = (double[]){ 2, 5 }, .n_widths = 2), out)) \
    F(pulse_doppler, gsig_pulse_doppler(in->spectra, &GSIG_PULSE_PARAMS(.window = "hann"), out)) \
    F(cfar, gsig_ca_cfar(in->x, NULL, out, out + 1)) \
    F(ambgfun, gsig_ambgfun(in->taps, NULL, out)) \
    F(lombscargle, gsig_lombscargle(in->x, in->x, in->taps, NULL, out)) \
    F(fm_demod, gsig_fm_demod(in->iq, RATE, NULL, out)) \
    F(channelize, gsig_channelize_poly(in->iq, &GSIG_CHANNELIZE_POLY_PARAMS(.channels = 4), out)) \
    F(chain, CHAIN(.text = "highpass=20,notch=50,medfilt=5,resample=3k,gain=2")) \
    F(zero_phase, CHAIN(.text = "bandpass=100:900,resample=4k", .zero_phase = true))

#define DEFINE(name, call) static gsig_status call_##name(const inputs *in, gsig_array *out[3]) { return call; }
FUNCTIONS(DEFINE)
/* clang-format on */

/* Of at most LENGTH elements. */
static gsig_array *noise(gsig_context *ctx, gsig_dtype dtype, int ndim, const int64_t *shape)
{
    uint64_t seed = 1;
    void *samples = random_samples(&seed, dtype, LENGTH);
    gsig_array *array;
    assert_ok(gsig_array_from_host(ctx, dtype, ndim, shape, samples, &array));
    free(samples);
    return array;
}

/* Hashes the results, and destroys them. */
static uint64_t digest(gsig_array *out[3])
{
    uint64_t hash = 0;
    for (int i = 0; i < 3 && out[i]; i++) {
        const int64_t size = gsig_array_size(out[i]) * (int64_t)gsig_dtype_size(gsig_array_dtype(out[i]));
        uint8_t *bytes = must_alloc(size, 1);
        assert_ok(gsig_array_to_host(out[i], bytes));
        for (int64_t at = 0; at < size; at++)
            hash = 1000003 * hash + bytes[at];
        free(bytes);
        gsig_array_destroy(out[i]);
    }
    return hash;
}

/* In a new context, whose pool and plans cannot spare it an allocation. Returns whether the fault struck. */
static bool attempt(function *call, long nth, bool lasting, uint64_t *hash)
{
    gsig_context *ctx;
    assert_ok(gsig_context_create(&GSIG_CONTEXT_PARAMS(.device = "cpu", .threads = 1), &ctx));
    const gsig_scope scope = gsig_scope_begin(ctx);
    const inputs in = { .x = noise(ctx, GSIG_FLOAT32, 1, (int64_t[]){ LENGTH }),
                        .matrix = noise(ctx, GSIG_FLOAT32, 2, (int64_t[]){ 15, 20 }),
                        .iq = noise(ctx, GSIG_COMPLEX64, 1, (int64_t[]){ LENGTH }),
                        .taps = noise(ctx, GSIG_FLOAT32, 1, (int64_t[]){ 9 }),
                        .spectra = noise(ctx, GSIG_COMPLEX64, 2, (int64_t[]){ 17, 6 }) };
    assert_ok(gsig_context_sync(ctx));
    const size_t used = gsig_pool_get_stats(ctx)->used;

    gsig_array *out[3] = { 0 };
    gsig_fail(GSIG_ERROR_INVALID, "an earlier error");
    fault_arm(FAULT_MEMORY, nth, lasting);
    const gsig_status status = call(&in, out);
    const gsig_status synced = gsig_context_sync(ctx);
    const bool struck = fault_disarm();

    if (status || synced) {
        if (!struck)
            fail_msg("%s", gsig_last_error());
        assert_fails(status ? status : synced, GSIG_ERROR_MEMORY, "memory");
        for (int i = 0; i < COUNT(out); i++) {
            assert_true(!status || !out[i]);
            gsig_array_destroy(out[i]);
        }
        assert_ok(gsig_context_sync(ctx));
        assert_int_equal(gsig_pool_get_stats(ctx)->used, used);
        assert_ok(call(&in, out));
    }
    *hash = digest(out);
    assert_int_equal(gsig_pool_get_stats(ctx)->used, used);
    gsig_scope_end(scope, NULL, 0);
    gsig_context_destroy(ctx);
    return struck;
}

typedef struct row {
    const char *name;
    function *call;
} row;

static void fail_each_allocation(void **state)
{
    const row *r = *state;
    uint64_t expected, hash;
    assert_false(attempt(r->call, INT32_MAX, false, &expected));
    for (int lasting = 0; lasting < 2; lasting++) {
        long nth = 1;
        for (; attempt(r->call, nth, lasting, &hash); nth++)
            assert_int_equal(hash, expected);
        assert_true(nth > 1);
    }
}

static void creating_a_context(void **state)
{
    (void)state;
    long nth = 0;
    for (bool struck = true; struck;) {
        gsig_context *ctx;
        fault_arm(FAULT_MEMORY, ++nth, false);
        const gsig_status status = gsig_context_create(&GSIG_CONTEXT_PARAMS(.device = "cpu", .threads = 3), &ctx);
        struck = fault_disarm();
        assert_true(status ? struck && status == GSIG_ERROR_MEMORY && !ctx : !gsig_context_sync(ctx));
        gsig_context_destroy(ctx);
    }
    assert_true(nth > 1);
}

int main(void)
{
#define ROW(name, call) { #name, call_##name },
    static row rows[] = { FUNCTIONS(ROW) };
    struct CMUnitTest tests[1 + COUNT(rows)] = { cmocka_unit_test(creating_a_context) };
    for (int i = 0; i < COUNT(rows); i++)
        tests[1 + i] =
            (struct CMUnitTest){ .name = rows[i].name, .test_func = fail_each_allocation, .initial_state = &rows[i] };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
