/* Helpers shared by stft, welch and scipy.signal's other Fourier estimates. Functions that make arrays are called in a
 * scope. */
#ifndef SIGNAL_SPECTRAL_SEGMENTS_H
#define SIGNAL_SPECTRAL_SEGMENTS_H

#include "signal/op/compose.h"
#include "signal/spectral/short_time.h"

#include <gpusig/stft.h>
#include <gpusig/welch.h>

extern const op_class op_stft, op_welch;

/* The option table rows for the fields that these estimates' params share, except the scaling. */
#define FOURIER_OPTIONS(params)                                                                                        \
    OPTION(params, nperseg, .type = GSIG_OPTION_INT, .min = 1, .max = GSIG_MAX_NFFT, .help = "Samples in a window"),   \
        OPTION(params, hop, .type = GSIG_OPTION_INT, .allows_auto = true, .min = 1, .max = INT32_MAX,                  \
               .help = "Samples from one window to the next; auto is half a window"),                                  \
        OPTION(params, window, .type = GSIG_OPTION_TEXT,                                                               \
               .help = "Window, by SciPy's name, such as hann or kaiser(8.6)"),                                        \
        OPTION(params, nfft, .type = GSIG_OPTION_INT, .allows_auto = true, .min = 1, .max = GSIG_MAX_NFFT,             \
               .help = "Size of the transform; the window is padded with zeros to it"),                                \
        OPTION(params, detrend, .type = GSIG_OPTION_CHOICE, .choices = stft_detrend_names,                             \
               .help = "What to remove from each window first")

static inline int64_t fourier_hop(int64_t hop, int64_t nperseg)
{
    return hop == GSIG_AUTO ? nperseg - nperseg / 2 : hop;
}

/* Shrinks a named window to an array of `length` samples, if there are any. A window that is given as values must
 * fit. */
gsig_status fourier_fit_window(const double *values, int64_t length, int64_t *nperseg);

gsig_status fourier_check_rate(double rate);

/* Checks that `x` has room for an axis of windows. */
gsig_status fourier_check_room(const gsig_array *x);

/* Multiplies, in place, the bins on the last axis of a one-sided spectrum that stand for two frequencies. */
gsig_status fourier_scale_paired(gsig_array *half, int64_t nfft, double gain);

/* The two-sided spectrum of a real signal, from the first half of it. */
gsig_status fourier_mirror(gsig_array *half, int axis, int64_t nfft, gsig_array **result);

/* A call on arrays: its scope, what it owns until it ends, and what its axes are made from. */
typedef struct fourier_call {
    const char *name;
    gsig_context *ctx;
    gsig_scope scope;
    double rate;
    gsig_op *ops[2];
    gsig_array *result;

    int64_t nfft, bins;
    bool onesided;
    int64_t times, hop; /* how many times, and the samples between them */
    double first_time;  /* seconds */
} fourier_call;

fourier_call fourier_begin(const char *name, const gsig_array *x, double rate);

/* Hands over the result, and the axes whose pointers are not NULL. On failure all are NULL, and the message names the
 * call. */
gsig_status fourier_end(fourier_call *call, gsig_status status, gsig_array **result, gsig_array **freqs,
                        gsig_array **times);

/* Sets the axis of frequency, for samples of type `dtype`. */
void fourier_set_bins(fourier_call *call, int64_t nfft, gsig_dtype dtype, bool onesided);

/* Sets the result and both axes from the first operator, which gives a spectrum for each window of `s`. */
gsig_status fourier_short_time(fourier_call *call, const stft *s, const array_block *in, int axis, bool onesided);

#endif
