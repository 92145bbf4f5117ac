/* The signals that come from the library's waveform functions. */
#include "verbs/generate/synth.h"

#include <math.h>

static double values[SYNTH_BLOCK];

static gsig_status array_of_values(const synth *s, int frames, gsig_array **array)
{
    return gsig_array_from_host(s->ctx, GSIG_FLOAT64, 1, &(int64_t){ frames }, values, array);
}

/* The times of the frames, in seconds from frame 0. */
static gsig_status times_of(const synth *s, int64_t first, int frames, gsig_array **times)
{
    for (int i = 0; i < frames; i++)
        values[i] = (double)(first + i) / s->rate;
    return array_of_values(s, frames, times);
}

/* Adds `wave` to `out` if `status` is success, and destroys it. */
static gsig_status add_wave(const synth *s, double *out, gsig_status status, gsig_array *wave)
{
    if (!status)
        status = gsig_array_to_host(wave, values);
    const int64_t frames = status ? 0 : gsig_array_size(wave);
    for (int i = 0; i < frames; i++)
        add_to_frame(s, out, i, s->amplitude * values[i]);
    gsig_array_destroy(wave);
    return status;
}

/* The chirp is a sine, so that it starts from 0. */
static gsig_status add_chirp(const synth *s, gsig_chirp_method method, double *out, int64_t first, int frames)
{
    const gsig_chirp_params sweep = GSIG_CHIRP_PARAMS(.f0 = s->freqs[0], .t1 = (double)s->length / s->rate,
                                                      .f1 = s->freqs[1], .phi = -90, .method = method);
    gsig_array *times, *wave = NULL;
    gsig_status status = times_of(s, first, frames, &times);
    if (!status)
        status = gsig_chirp(times, &sweep, &wave);
    gsig_array_destroy(times);
    return add_wave(s, out, status, wave);
}

gsig_status synth_chirp(synth *s, double *out, int64_t first, int frames)
{
    return add_chirp(s, GSIG_CHIRP_LINEAR, out, first, frames);
}

gsig_status synth_log_chirp(synth *s, double *out, int64_t first, int frames)
{
    return add_chirp(s, GSIG_CHIRP_LOGARITHMIC, out, first, frames);
}

typedef gsig_status periodic_fn(const gsig_array *phases, gsig_operand shape, gsig_array **wave);

/* Whole periods are subtracted before any rounding, so that an edge that falls exactly on a frame does so in every
 * period. */
static gsig_status add_periodic(const synth *s, periodic_fn *make, double *out, int64_t first, int frames)
{
    const double start = (double)fmodl((long double)s->freqs[0] * first, s->rate);
    gsig_array *phases, *wave = NULL;
    for (int i = 0; i < frames; i++)
        values[i] = fmod(start + s->freqs[0] * i, s->rate) / s->rate * (2 * M_PI);
    gsig_status status = array_of_values(s, frames, &phases);
    if (!status)
        status = make(phases, gsig_float(s->shape), &wave);
    gsig_array_destroy(phases);
    return add_wave(s, out, status, wave);
}

gsig_status synth_square(synth *s, double *out, int64_t first, int frames)
{
    return add_periodic(s, gsig_square_wave, out, first, frames);
}

gsig_status synth_sawtooth(synth *s, double *out, int64_t first, int frames)
{
    return add_periodic(s, gsig_sawtooth, out, first, frames);
}

gsig_status synth_gausspulse(synth *s, double *out, int64_t first, int frames)
{
    gsig_array *times, *wave = NULL;
    gsig_status status = times_of(s, first - s->length / 2, frames, &times);
    if (!status)
        status = gsig_gausspulse(times, &GSIG_GAUSSPULSE_PARAMS(.fc = s->freqs[0], .bw = s->shape), &wave, NULL, NULL);
    gsig_array_destroy(times);
    return add_wave(s, out, status, wave);
}

gsig_status synth_impulse(synth *s, double *out, int64_t first, int frames)
{
    gsig_array *wave;
    if (first)
        return GSIG_OK;
    const gsig_status status = gsig_unit_impulse(s->ctx, GSIG_FLOAT64, 1, &(int64_t){ frames }, NULL, &wave);
    return add_wave(s, out, status, wave);
}
