/* The canvas holds float32 power, which would lose a signal as faint as a strain of 1e-21. So the first samples that
 * are not silent choose a gain for the window, and the decibels are corrected for it. */
#include "kernels/spectral/range.h"
#include "signal/op/history.h"
#include "signal/sonogram/state.h"

#include <limits.h>

#define CHANNELS 32 /* the most channels that are examined */
#define FRAMES   64 /* frames examined in each channel, spread over the block */

static gsig_status scale(const sonogram *s, void *values, gsig_dtype dtype, int64_t count, int exponent)
{
    const kernel_signal all = signal_planar(values, dtype, 1, 0);
    const convert_job job = { .in = signal_alone(all, count), .out = all, .count = count, .gain = ldexp(1, exponent) };
    return exponent ? signal_convert(s->op.ctx, &job) : GSIG_OK;
}

/* The canvas may already hold a click that the samples of earlier blocks missed. */
static gsig_status set_shift(sonogram *s, int shift)
{
    const stft_shape *shape = &s->stft.job.shape;
    const int64_t drawn = columns_used(s) * s->canvas.channels * s->canvas.bands;
    TRY(scale(s, s->stft.own_window, dtype_real(shape->dtype), shape->nfft, shift - s->shift));
    TRY(scale(s, s->canvas.values, GSIG_FLOAT32, drawn, 2 * (shift - s->shift)));
    s->shift = shift;
    s->info.silence = 10 * log10((double)FLT_MIN) + sonogram_correction(s);
    return GSIG_OK;
}

gsig_status sonogram_level_reset(sonogram *s)
{
    s->levelled = s->params.live || s->params.units != GSIG_UNITS_DB || dtype_is_integer(s->op.in.dtype);
    return set_shift(s, 0);
}

static double peak_of(const double *values, int64_t count)
{
    double peak = 0;
    for (int64_t i = 0; i < count; i++)
        peak = isfinite(values[i]) ? fmax(peak, fabs(values[i])) : peak;
    return peak;
}

gsig_status sonogram_level(sonogram *s, kernel_signal in, int64_t frames)
{
    if (s->levelled)
        return GSIG_OK;
    double values[2 * CHANNELS * FRAMES];
    const int64_t count = MIN(frames, FRAMES), each = count * dtype_parts(in.dtype);
    in.frame_stride *= frames / count;
    in.channels = MIN(in.channels, CHANNELS);
    const kernel_stream sampled = signal_alone(in, count);
    TRY(signal_download(s->op.ctx, values, &sampled, 0, count));

    const int window_exponent = window_weights_notes(&s->stft.weights)->exponent;
    int loudest = INT_MIN, quietest = INT_MAX;
    for (int c = 0; c < in.channels; c++) {
        const double peak = peak_of(values + c * each, each);
        if (peak > 0) {
            loudest = MAX(loudest, ilogb(peak) + window_exponent);
            quietest = MIN(quietest, ilogb(peak) + window_exponent);
        }
    }
    s->levelled = loudest != INT_MIN;
    return s->levelled ? set_shift(s, range_shift(loudest, quietest)) : GSIG_OK;
}
