/* The parts of filter --plot: a stream is reduced to an envelope and a spectrum for each channel, then drawn. */
#ifndef VERBS_FILTER_PLOT_MEASUREMENTS_H
#define VERBS_FILTER_PLOT_MEASUREMENTS_H

#include "cli.h"
#include "plot/channel.h"
#include "plot/figure.h"
#include "plot/ticks.h"

#define FILTER_PLOT_ROWS 16  /* channels in a picture */
#define TIME_WIDTH       720 /* pixels */
#define SPECTRUM_WIDTH   480
#define TIME_CELLS       1440 /* two to a pixel */
#define SPECTRUM_CELLS   960

typedef enum plot_stage { BEFORE, AFTER, STAGES } plot_stage;

/* The extremes of the finite samples in a stretch of time. */
typedef struct time_cell {
    double least, most;
    int64_t least_frame, most_frame;
    bool filled, gap; /* the cell has finite samples; it has NaN or infinite samples */
} time_cell;

/* One channel at one stage. Zero-initialise it. */
typedef struct channel_trace {
    time_cell cells[TIME_CELLS];
    plot_point line[2 * TIME_CELLS];     /* through the cells, for drawing */
    plot_point spectrum[SPECTRUM_CELLS]; /* hertz, and decibels of density */
    int n_line, n_spectrum;
    bool bridged; /* the spectrum includes segments whose gaps were interpolated */
} channel_trace;

/* The channels that share one rate. */
typedef struct plot_part {
    int first_row, rows;
    int64_t frames;           /* of the input */
    double rates[STAGES];     /* rates[AFTER] is 0 if the chain gives no samples to draw */
    int64_t segments[STAGES]; /* frames in a Welch segment */
    double center;            /* as the source's center_frequency */
    bool has_rate, two_sided;
} plot_part;

/* Welch's estimate of the first channels of a stream. One thread at a time. */
typedef struct welch welch;

/* Sets part->segments from the part's other fields. */
void welch_choose_segments(plot_part *part);

/* `format` is planar, in float64 or complex128; `ctx` is a CPU's. With fewer than 2 frames in a segment,
 * there is no spectrum. */
gsig_status welch_create(gsig_context *ctx, const gsig_format *format, int64_t segment, welch **result);
void welch_destroy(welch *w);

/* Takes `frames` of each channel, which start `pitch` doubles apart. */
gsig_status welch_add(welch *w, const double *samples, size_t pitch, int64_t frames);

/* Ends the input. */
gsig_status welch_end(welch *w);

/* After welch_end(), averages the bins into the trace's points, in equal cells of an axis that spans all bins. */
void welch_finish(const welch *w, int channel, const plot_axis *axis, channel_trace *trace);

typedef struct filter_picture {
    const char *title, *chain;
    bool zero_phase, measured;
    plot_part parts[FILTER_PLOT_ROWS];
    int n_parts, rows;
    int64_t channels; /* in the input, drawn or not */
    plot_channel names[FILTER_PLOT_ROWS];
    channel_trace traces[STAGES][FILTER_PLOT_ROWS];
} filter_picture;

/* Fills a picture's parts, names and traces from a pipeline's tap. */
typedef struct plot_recorder plot_recorder;

/* `picture` must outlive the recorder, and the recorder the pipeline that is given `*tap`. */
gsig_status plot_recorder_create(filter_picture *picture, plot_recorder **recorder, gsig_tap *tap);
void plot_recorder_destroy(plot_recorder *recorder);

/* Makes the line: each cell's two extremes, at their own times. Few samples are thus drawn just as they are. */
void channel_trace_connect(channel_trace *trace, double rate);

/* The axes of a row. The vertical axes have no name or length yet. */
plot_axis filter_plot_time_axis(const plot_part *part);
plot_axis filter_plot_frequency_axis(const plot_part *part);
plot_axis filter_plot_density_axis(const channel_trace *before, const channel_trace *after);

/* Call after channel_trace_connect(). Returns whether the chain's start-up transient is left off the scale. */
bool filter_plot_value_axes(const channel_trace *before, const channel_trace *after, plot_axis axes[STAGES]);

/* Draws the picture, which overwrites the traces. Does not commit the output. */
gsig_status filter_picture_write(filter_picture *picture, bool svg, gsig_output *output);

#endif
