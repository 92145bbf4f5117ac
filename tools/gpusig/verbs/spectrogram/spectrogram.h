/* The parts of the verb `spectrogram`. */
#ifndef VERBS_SPECTROGRAM_SPECTROGRAM_H
#define VERBS_SPECTROGRAM_SPECTROGRAM_H

#include "cli.h"
#include "plot/channel.h"
#include "plot/figure.h"

#define SPECTROGRAM_MAX_PANELS 64

typedef enum spectrogram_type { SPECTROGRAM_PNG, SPECTROGRAM_SVG, SPECTROGRAM_NPY } spectrogram_type;

/* What a .npy holds for each window. */
typedef enum spectrogram_values { SPECTROGRAM_BINS, SPECTROGRAM_MELS, SPECTROGRAM_MFCC } spectrogram_values;

/* The types' extensions, ended by NULL. */
extern const char *const spectrogram_types[];

/* A flag that was not given leaves NULL, false, GSIG_AUTO or NaN. */
typedef struct spectrogram_arguments {
    const char *output, *start, *duration, *window, *freq, *title, *colormap;
    int type, detrend, scale, freq_scale, pool, mel_scale, mel_norm, pad;
    int64_t channel, nfft, hop, width, height, mels, mfcc, win_length;
    double pixels_per_second, range, top;
    bool linear, raw, light, monochrome, overwrite;
} spectrogram_arguments;

#define SPECTROGRAM_NO_PAD (GSIG_PAD_EVEN + 1) /* --pad none, which follows the choices that are a gsig_pad */

/* The value of -S or -d. */
typedef struct spectrogram_time {
    double value;
    bool in_samples; /* else seconds */
    bool from_end;
} spectrogram_time;

/* What the flags ask of every input. A number that is left to the input is GSIG_AUTO. */
typedef struct spectrogram_plan {
    const char *output; /* or NULL, to name it after the input */
    spectrogram_type type;
    int64_t channel; /* from 0 */
    spectrogram_time start, duration;
    char window[128];
    gsig_sonogram_params analysis; /* except the window and the span; .npy uses the fields that apply to it */
    spectrogram_values values;
    gsig_mel_params mel;             /* for mel bands or MFCC, except the window */
    double range, top;               /* of the colours, in dB; the top is NaN if it is left to the input */
    bool range_given, detrend_given; /* else measured values have their own defaults */
    const char *title;               /* or NULL, for the input's name */
    bool raw, overwrite;
    plot_palette palette;
} spectrogram_plan;

gsig_status spectrogram_make_plan(const spectrogram_arguments *args, spectrogram_plan *plan);

/* What the inputs of one command share. */
typedef struct spectrogram_batch {
    const cli_common *common;
    const spectrogram_plan *plan;
    gsig_context *ctx; /* made for the first input that needs it */
    int remaining;     /* inputs left, including the current input */
    cli_exit latest;   /* of the input that was done last */
    bool fonts_missed; /* the warning about missing fonts has been printed */
} spectrogram_batch;

/* Runs the plan on every operand, and reports. */
cli_exit spectrogram_run_batch(const cli_common *common, const spectrogram_plan *plan);

/* Makes one output. It prints warnings and --stats, but neither errors nor the path. */
gsig_status spectrogram_convert(spectrogram_batch *batch, const char *input, const char *output);

/* A sonogram's columns, and what is needed to label them. */
typedef struct spectrogram_picture {
    const spectrogram_plan *plan;
    const gsig_op *op;
    const char *input; /* the input's name in messages */
    bool measured;     /* levels are in the channels' units, and not in full scale */
    bool own_colours;  /* each panel has a colour range to suit its data: for measured values and for IQ */
    gsig_detrend detrend;
    double center; /* hertz that 0 Hz stands for, or 0 */
    plot_channel channels[SPECTROGRAM_MAX_PANELS];
    char title[PLOT_TEXT_SIZE];
    plot_fonts *fonts; /* NULL for a raw picture */
    float *levels;     /* (width, channels, height) */
    int width;
} spectrogram_picture;

/* What a panel's colours stand for, in the units of its levels. */
typedef struct spectrogram_range {
    double lo, hi; /* at the outer edges of the first colour and the last */
    float peak;    /* of the finite levels */
} spectrogram_range;

/* The level in decibels at or below which a pixel counts as silent. */
float spectrogram_silence(const spectrogram_picture *picture);

/* Fills a range for each panel, and returns how many pixels are NaN. */
int64_t spectrogram_choose_ranges(const spectrogram_picture *picture, spectrogram_range *ranges);

/* Makes room for the most columns that the sonogram can give; the caller frees `levels`. */
gsig_status spectrogram_picture_reserve(spectrogram_picture *picture, int64_t columns);

/* A gsig_sink_fn that keeps the columns. */
gsig_status spectrogram_picture_append(void *picture, const gsig_block *block);

/* Draws the columns, of which there is at least one, and commits the output. */
gsig_status spectrogram_picture_write(const spectrogram_picture *picture, gsig_output *output);

#endif
