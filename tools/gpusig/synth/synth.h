/* The signals of `gpusig generate`. Each is a function of the frame's number and the seed, so a longer run starts
 * with a shorter one (a chirp apart, which spans the duration). */
#ifndef TOOLS_SYNTH_H
#define TOOLS_SYNTH_H

#include <gpusig/gpusig.h>

#define SYNTH_MAX_FREQS 32
#define PINK_POLES      8

typedef struct synth {
    double rate;
    int channels;
    int64_t length;   /* frames in all */
    double amplitude; /* full scale is 1 */
    double freqs[SYNTH_MAX_FREQS];
    int n_freqs;
    uint64_t seed;
    double pink[GSIG_MAX_FILE_CHANNELS][PINK_POLES]; /* the filters' state */
} synth;

/* Adds `frames` interleaved frames to `out`, from frame `first`. Calls follow one another from frame 0. */
typedef void synth_fn(synth *s, double *out, int64_t first, int frames);

synth_fn synth_tone, synth_chirp, synth_log_chirp, synth_white, synth_pink, synth_impulse, synth_demo;

/* Pink noise at an RMS level of its own. */
void add_pink(synth *s, double rms, double *out, int64_t first, int frames);

#endif
