/* The signals of `gpusig generate`. Each is a function of the frame's number and the seed, so a longer run starts
 * with a shorter one (apart from a chirp, which spans the duration, and a pulse, which is in its middle). */
#ifndef VERBS_GENERATE_SYNTH_H
#define VERBS_GENERATE_SYNTH_H

#include <gpusig/gpusig.h>

#define SYNTH_MAX_FREQS 32
#define SYNTH_BLOCK     (1 << 15) /* the most samples in a call: within the L2 cache */
#define PINK_POLES      8

typedef struct synth {
    gsig_context *ctx; /* on the CPU, where the samples are wanted */
    double rate;
    int channels;
    int64_t length;   /* frames in all */
    double amplitude; /* full scale is 1 */
    double shape;     /* a duty, a width or a bandwidth */
    double freqs[SYNTH_MAX_FREQS];
    int n_freqs;
    uint64_t seed;
    double pink[GSIG_MAX_FILE_CHANNELS][PINK_POLES]; /* the filters' state */
} synth;

/* Adds `frames` interleaved frames to `out`, from frame `first`. Calls follow one another from frame 0. */
typedef gsig_status synth_fn(synth *s, double *out, int64_t first, int frames);

synth_fn synth_tone, synth_white, synth_pink, synth_demo;
synth_fn synth_chirp, synth_log_chirp, synth_square, synth_sawtooth, synth_gausspulse, synth_impulse;

/* Adds `value` to every channel of a frame. */
void add_to_frame(const synth *s, double *out, int frame, double value);

/* Adds pink noise at the level `rms`, whatever the amplitude. */
void add_pink(synth *s, double rms, double *out, int64_t first, int frames);

#endif
