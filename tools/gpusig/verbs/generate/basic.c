/* Tones and noise. */
#include "verbs/generate/synth.h"

#include <math.h>
#include <string.h>

void add_to_frame(const synth *s, double *out, int frame, double value)
{
    for (int c = 0; c < s->channels; c++)
        out[frame * s->channels + c] += value;
}

/* Each block computes its phase from the frame's number, so no error builds up; within a block, a phasor rotates. */
gsig_status synth_tone(synth *s, double *out, int64_t first, int frames)
{
    for (int k = 0; k < s->n_freqs; k++) {
        const double phase = 2 * M_PI * (double)(fmodl((long double)s->freqs[k] * first, s->rate) / s->rate);
        const double step = 2 * M_PI * s->freqs[k] / s->rate, step_re = cos(step), step_im = sin(step);
        double re = s->amplitude * cos(phase), im = s->amplitude * sin(phase);
        for (int i = 0; i < frames; i++) {
            add_to_frame(s, out, i, im);
            const double next = re * step_re - im * step_im;
            im = re * step_im + im * step_re;
            re = next;
        }
    }
    return GSIG_OK;
}

/* SplitMix64's finaliser. */
static uint64_t scramble(uint64_t x)
{
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9;
    x = (x ^ x >> 27) * 0x94D049BB133111EB;
    return x ^ x >> 31;
}

/* Uniform, with an RMS of 1. `key` is a scrambled seed. */
static double noise_at(uint64_t key, int64_t sample)
{
    return (double)(int64_t)scramble(key + (uint64_t)(sample + 1) * 0x9E3779B97F4A7C15) * (0x1p-63 * sqrt(3));
}

gsig_status synth_white(synth *s, double *out, int64_t first, int frames)
{
    const uint64_t key = scramble(s->seed);
    const int64_t start = first * s->channels;
    const double rms = s->amplitude;
    for (int i = 0; i < frames * s->channels; i++)
        out[i] += rms * noise_at(key, start + i);
    return GSIG_OK;
}

/* White noise through one-pole filters in parallel, two octaves apart. The last filter stands in for all lower octaves.
 * The first corner and the direct path were fitted: within 0.3 dB of 1/f from 1/2400 of the rate to Nyquist. */
typedef struct pink_filter {
    double direct, pole[PINK_POLES], gain[PINK_POLES];
    double rms; /* for an input of 1 */
} pink_filter;

static pink_filter design_pink(void)
{
    pink_filter f = { .direct = -0.74 };
    for (int k = 0; k < PINK_POLES; k++) {
        const double corner = ldexp(2, -2 * k); /* radians a sample */
        f.pole[k] = exp(-corner);
        f.gain[k] = sqrt(corner) * (k == PINK_POLES - 1 ? 2 : 1);
    }
    double power = f.direct * f.direct;
    for (int k = 0; k < PINK_POLES; k++) {
        power += 2 * f.direct * f.gain[k];
        for (int j = 0; j < PINK_POLES; j++)
            power += f.gain[k] * f.gain[j] / (1 - f.pole[k] * f.pole[j]);
    }
    f.rms = sqrt(power);
    return f;
}

void add_pink(synth *s, double rms, double *out, int64_t first, int frames)
{
    const pink_filter f = design_pink();
    const uint64_t key = scramble(s->seed);
    const int channels = s->channels;
    for (int c = 0; c < channels; c++) {
        double state[PINK_POLES];
        memcpy(state, s->pink[c], sizeof(state));
        for (int i = c; i < frames * channels; i += channels) {
            const double white = rms / f.rms * noise_at(key, first * channels + i);
            double sum = f.direct * white;
            for (int k = 0; k < PINK_POLES; k++) {
                state[k] = f.pole[k] * state[k] + f.gain[k] * white;
                sum += state[k];
            }
            out[i] += sum;
        }
        memcpy(s->pink[c], state, sizeof(state));
    }
}

gsig_status synth_pink(synth *s, double *out, int64_t first, int frames)
{
    add_pink(s, s->amplitude, out, first, frames);
    return GSIG_OK;
}
