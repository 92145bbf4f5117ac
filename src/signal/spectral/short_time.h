/* Windows in, spectra out: the part that every short-time analysis shares. */
#ifndef SIGNAL_SPECTRAL_SHORT_TIME_H
#define SIGNAL_SPECTRAL_SHORT_TIME_H

#include "core/params/options.h"
#include "kernels/spectral/stft.h"
#include "signal/op/framer.h"
#include "signal/op/op.h"
#include "signal/window/weights.h"

#include <gpusig/spectrogram.h>

#define STFT_DEFAULT_SIZE 1024
#define STFT_LONGEST_RUN  64 /* windows that are summed in single precision */
#define STFT_OVERLAP      4  /* by default, windows over each sample */

extern const char *const stft_detrend_names[], *const stft_scaling_names[], *const stft_units_names[];

/* The option table rows for the fields that every short-time params struct has. */
#define STFT_OPTIONS(params)                                                                                           \
    OPTION(params, window, .type = GSIG_OPTION_TEXT, .help = "Window, by SciPy's name, such as hann or kaiser(8.6)"),  \
        OPTION(params, nperseg, .type = GSIG_OPTION_INT, .allows_auto = true, .min = 1, .max = GSIG_MAX_NFFT,          \
               .help = "Samples in a window"),                                                                         \
        OPTION(params, hop, .type = GSIG_OPTION_INT, .allows_auto = true, .min = 1, .max = INT32_MAX,                  \
               .help = "Samples from one window to the next"),                                                         \
        OPTION(params, nfft, .type = GSIG_OPTION_INT, .allows_auto = true, .min = 1, .max = GSIG_MAX_NFFT,             \
               .help = "Size of the transform; the window is padded with zeros to it"),                                \
        OPTION(params, detrend, .type = GSIG_OPTION_CHOICE, .choices = stft_detrend_names,                             \
               .help = "What to remove from each window first"),                                                       \
        OPTION(params, scaling, .type = GSIG_OPTION_CHOICE, .choices = stft_scaling_names,                             \
               .help = "Power per hertz, mean square, or amplitude squared"),                                          \
        OPTION(params, units, .type = GSIG_OPTION_CHOICE, .choices = stft_units_names,                                 \
               .help = "Power, or 10 log10 of it")

typedef struct stft {
    stft_job job; /* the fields that are the same for every call */
    stft_needs needs;
    framer framer;
    window_weights weights;
    void *own_window; /* see stft_own_window() */
    gsig_context *ctx;

    /* Interleaved input that the kernel would read slowly is first copied to a planar slice, one for each signal. */
    kernel_signal planar[2];
    int64_t slice; /* windows in one; INT64_MAX if there is none. A pooled job is only copied if it has no more. */
} stft;

/* Plans without a device. Fills in any size that is GSIG_AUTO; the results are in s->job.shape. */
gsig_status stft_plan(stft *s, const gsig_spectrogram_params *params, const gsig_format *input);
gsig_status stft_start(stft *s, gsig_context *ctx, const gsig_format *input);
void stft_destroy(stft *s);

/* After the start: replaces the shared weights by a copy, s->own_window, which the caller may rescale. */
gsig_status stft_own_window(stft *s);

/* Writes a periodic window, or copies `values` if they are not NULL. */
gsig_status stft_window(const char *name, const double *values, int64_t n, double *weights);

/* The scale that turns the square of a spectrum under these weights into two-sided power. `name` is NULL for given
 * values. */
gsig_status stft_power_scale(const char *name, const double *weights, int64_t n, gsig_scaling scaling, double rate,
                             double *scale);

/* The factor from two-sided to one-sided power, for the bins between 0 Hz and Nyquist. */
static inline double stft_sides(gsig_scaling scaling)
{
    return scaling == GSIG_SCALING_FULLSCALE ? 4 : 2;
}

/* Seconds of one CPU core per frame of input. */
double stft_work(const stft *s, const gsig_format *input);

/* Queues s->job, with `rows` rows from `in` to `out`. */
gsig_status stft_run(const stft *s, const kernel_signal *in, int64_t rows, void *out);

/* Runs an operator that gives out.length spectra over an array, which it drains. As in SciPy, frequency takes the place
 * of `axis` and a last axis counts the spectra. */
gsig_status stft_apply(gsig_op *op, const array_block *in, int axis, gsig_array **result);

#endif
