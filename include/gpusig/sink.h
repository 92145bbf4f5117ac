/* Sinks: samples and spectra to files, pipes, memory and callbacks. */
#ifndef GPUSIG_SINK_H
#define GPUSIG_SINK_H

#include <gpusig/format.h>
#include <gpusig/output.h>
#include <gpusig/source.h>

GSIG_BEGIN_DECLS

/* A destination for blocks. One thread at a time. */
typedef struct gsig_sink gsig_sink;

/* How an audio file stores its samples. */
typedef enum gsig_sample_type {
    GSIG_SAMPLE_AUTO, /* the format's type, or the nearest that the container has */
    GSIG_SAMPLE_S16,
    GSIG_SAMPLE_S24,
    GSIG_SAMPLE_S32,
    GSIG_SAMPLE_F32,
    GSIG_SAMPLE_F64,
} gsig_sample_type;

typedef struct gsig_sink_params {
    size_t struct_size;
    gsig_sample_type sample_type;
    const char *container; /* an extension such as "wav", "flac" or "npy"; NULL takes the output's, or else WAV */

    /* NULL, or the source of the samples, read from its start; it must outlive the sink. The file keeps as much of the
     * source's metadata as it can: names, units, speakers, and a table's dialect, time and text. If the channels
     * differ, only the start time is kept. */
    gsig_source *like;

    /* For EDF and BDF: the physical range of every filtered signal, in the signal's unit. Values outside the range are
     * clipped. With both 0, each signal gets the range of its own values. */
    double range_low, range_high;
} gsig_sink_params;

#define GSIG_SINK_DEFAULTS                                                                                             \
    .struct_size = sizeof(gsig_sink_params), .sample_type = GSIG_SAMPLE_AUTO, .container = NULL, .like = NULL,         \
    .range_low = 0, .range_high = 0
#define GSIG_SINK_PARAMS(...) ((gsig_sink_params){ GSIG_SINK_DEFAULTS, __VA_ARGS__ })

/* Encodes interleaved blocks into `output`, which must outlive the sink. `params` may be NULL for the defaults.
 * NPY takes samples as (frames, channels) and spectra as (frames, channels, bins). */
GSIG_API gsig_status gsig_sink_open(gsig_output *output, const gsig_sink_params *params, const gsig_format *format,
                                    gsig_sink **sink);

/* Hands each block to `write`. The block is valid only during the call; fail with gsig_fail(). */
typedef gsig_status (*gsig_sink_fn)(void *user, const gsig_block *block);
GSIG_API gsig_status gsig_sink_from_callback(gsig_sink_fn write, void *user, gsig_sink **sink);

/* Appends interleaved blocks to `data`, which holds `capacity` frames; a block that does not fit is an error. A
 * pipeline writes there directly if its device can: see gsig_host_alloc(). The pipeline may use all of the buffer. */
GSIG_API gsig_status gsig_sink_to_memory(void *data, int64_t capacity, const gsig_format *format, gsig_sink **sink);

GSIG_API gsig_status gsig_sink_write(gsig_sink *sink, const gsig_block *block);

/* Completes the file and commits its output. */
GSIG_API gsig_status gsig_sink_finish(gsig_sink *sink);
GSIG_API void gsig_sink_close(gsig_sink *sink);

/* The number of samples that were saturated when converted to an integer type. */
GSIG_API int64_t gsig_sink_clipped(const gsig_sink *sink);

GSIG_END_DECLS

#endif
