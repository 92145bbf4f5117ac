/* The chirps and the impulse, which the library makes. */
#include "synth/synth.h"

static double values[SYNTH_BLOCK];

/* Adds a wave, unless the status of making it is an error, and destroys it. */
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

/* A sine, so that it starts from 0. */
static gsig_status add_chirp(const synth *s, gsig_chirp_method method, double *out, int64_t first, int frames)
{
    const gsig_chirp_params sweep = GSIG_CHIRP_PARAMS(.f0 = s->freqs[0], .t1 = (double)s->length / s->rate,
                                                      .f1 = s->freqs[1], .phi = -90, .method = method);
    gsig_array *times, *wave = NULL;
    for (int i = 0; i < frames; i++)
        values[i] = (double)(first + i) / s->rate;
    gsig_status status = gsig_array_from_host(s->ctx, GSIG_FLOAT64, 1, &(int64_t){ frames }, values, &times);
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

gsig_status synth_impulse(synth *s, double *out, int64_t first, int frames)
{
    gsig_array *wave;
    if (first)
        return GSIG_OK;
    const gsig_status status = gsig_unit_impulse(s->ctx, GSIG_FLOAT64, 1, &(int64_t){ frames }, NULL, &wave);
    return add_wave(s, out, status, wave);
}
