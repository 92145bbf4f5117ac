/* The parts of the verb `psd`: a recording is reduced to one spectrum for each channel, which is then written. */
#ifndef VERBS_PSD_PSD_H
#define VERBS_PSD_PSD_H

#include "cli.h"

#define PSD_MAX_PANELS 16

typedef struct psd_spectrum {
    gsig_source *source;
    const char *name;  /* of the input, for messages */
    int first_channel; /* its number in the file, from 1 */
    int channels;
    gsig_welch_params params; /* with no size left to GSIG_AUTO */
    bool two_sided;
    double rate, center; /* hertz; the centre is 0 if there is none */
    int64_t frames, bins;
    bool linear;      /* else decibels */
    double *levels;   /* (channels, bins), in SciPy's order */
    gsig_dtype dtype; /* the precision in which the levels were computed */
} psd_spectrum;

/* How a spectrum is drawn. */
typedef struct psd_view {
    const char *title;
    double lo, hi; /* hertz */
    gsig_freq_scale scale;
    bool light, svg;
} psd_view;

/* The frequency and the level of a bin, counted from the lowest frequency. */
static inline int64_t psd_negative_bins(const psd_spectrum *s)
{
    return s->two_sided ? s->bins / 2 : 0;
}

static inline double psd_hz(const psd_spectrum *s, int64_t bin)
{
    return s->center + (double)(bin - psd_negative_bins(s)) * s->rate / (double)s->params.nperseg;
}

static inline double psd_level(const psd_spectrum *s, int channel, int64_t bin)
{
    return s->levels[channel * s->bins + (bin - psd_negative_bins(s) + s->bins) % s->bins];
}

/* Opens the input and plans `op`, with no device. `params` and `linear` must be set; `channel` is from 1, or
 * GSIG_AUTO. */
gsig_status psd_prepare(psd_spectrum *s, const cli_common *common, int64_t channel, gsig_op **op);

/* Reads the input through `op`, and sets the levels. The caller destroys `*ctx` after `op`. */
gsig_status psd_measure(psd_spectrum *s, const cli_common *common, gsig_op *op, gsig_context **ctx);

/* These do not commit the output. */
gsig_status psd_write_csv(const psd_spectrum *s, gsig_output *output);
gsig_status psd_write_picture(const psd_spectrum *s, const psd_view *view, gsig_output *output);

gsig_status psd_save_npy(const psd_spectrum *s, gsig_context *ctx, const char *path);

#endif
