/* The streaming executor: a source, through an operator, into a sink. */
#ifndef GPUSIG_PIPELINE_H
#define GPUSIG_PIPELINE_H

#include <gpusig/chain.h>
#include <gpusig/gaps.h>
#include <gpusig/op.h>
#include <gpusig/sink.h>
#include <gpusig/source.h>
#include <gpusig/tap.h>

GSIG_BEGIN_DECLS

/* Reading, upload, compute, download and writing all overlap, in memory that does not grow with the input. */
typedef struct gsig_pipeline gsig_pipeline;

typedef struct gsig_pipeline_stats {
    int64_t frames_in, frames_out;
    double seconds; /* since the run began */

    /* Set when the run ends. */
    double read, upload, compute, download, write; /* seconds that each stage was busy */
    /* Samples saturated when converted to an integer type, by the sink or by the pipeline's own chain. */
    int64_t clipped;
    const gsig_gaps_info *gaps; /* NULL if the run did not look for gaps */
} gsig_pipeline_stats;

typedef struct gsig_pipeline_params {
    size_t struct_size;
    gsig_source *source;  /* read from its current position; source, op and sink must outlive the pipeline */
    gsig_op *op;          /* started on the pipeline's context, unless already started */
    gsig_sink *sink;      /* written on another thread */
    int64_t max_frames;   /* the most frames to read; GSIG_UNKNOWN is to the end */
    int64_t block_frames; /* GSIG_AUTO suits the device */
    int64_t depth;        /* blocks in flight each way, 1 to 16; with 1, nothing overlaps */
    void (*progress)(void *user, const gsig_pipeline_stats *stats); /* after each block, on the running thread */
    void *user;
    bool finish; /* finish the sink when the run succeeds; an `output` is always finished */

    /* A gsig_nan_policy. KEEP becomes INTERP where the sink cannot hold NaN, and for spectra after an IIR filter.
     * GSIG_AUTO is KEEP, except that a `source` is not searched if it is in memory, or if it feeds an `op` that
     * gives spectra with no IIR filter. */
    int nan;

    /* In place of `source`, `op` or `sink`, the pipeline makes its own from `input`, `chain` or `output`. With a
     * `chain` and an `output`, only the source's signals are filtered, and its other channels are copied through; the
     * op has only the signals. With no sample_type, a run whose samples clip is repeated in floating point, or fails if
     * the container has none. An `output` gets every part of a source that is open at part 0 with all its channels, or
     * is refused. The chain then runs on each part in turn. The op, and frames in the stats, are those of part 0; times
     * and gaps cover all parts, and the first gap's channel counts the file's signals. */
    const char *input, *chain, *output; /* two paths, and a chain's text */
    bool zero_phase;                    /* for `chain` */
    bool overwrite;                     /* for `output`, which is refused if the source or the chain reads it */
    gsig_sample_type sample_type;       /* GSIG_SAMPLE_AUTO is the source's, or floating point if that would clip */
    const char *container;              /* as in gsig_sink_params, but with no extension, data keeps its format */

    const gsig_coefficients *coefficients; /* NULL, or the coefficient files of `chain`; must outlive the pipeline */
    double range_low, range_high;          /* for `output`, as in gsig_sink_params */
    const gsig_parsed_chain *parsed_chain; /* in place of `chain`; borrowed until the pipeline is destroyed */
    const gsig_tap *tap;                   /* or NULL; it is copied */
} gsig_pipeline_params;

#define GSIG_PIPELINE_DEFAULTS                                                                                         \
    .struct_size = sizeof(gsig_pipeline_params), .source = NULL, .op = NULL, .sink = NULL, .max_frames = GSIG_UNKNOWN, \
    .block_frames = GSIG_AUTO, .depth = 4, .finish = true, .nan = GSIG_AUTO, .input = NULL, .chain = NULL,             \
    .output = NULL, .zero_phase = false, .overwrite = false, .sample_type = GSIG_SAMPLE_AUTO, .container = NULL,       \
    .coefficients = NULL, .range_low = 0, .range_high = 0, .parsed_chain = NULL, .tap = NULL
#define GSIG_PIPELINE_PARAMS(...) ((gsig_pipeline_params){ GSIG_PIPELINE_DEFAULTS, __VA_ARGS__ })

/* With a NULL context, everything is checked and opened, and the pipeline runs once gsig_pipeline_start() has given it
 * a context. */
GSIG_API gsig_status gsig_pipeline_create(gsig_context *ctx, const gsig_pipeline_params *params,
                                          gsig_pipeline **pipeline);
GSIG_API gsig_status gsig_pipeline_start(gsig_pipeline *pipeline, gsig_context *ctx);
GSIG_API void gsig_pipeline_destroy(gsig_pipeline *pipeline);

/* Runs to the end of the input, once. The first failure of any stage stops them all, and is the result. From a pipe or
 * a device, an `output` grows as NAME.partial.EXT; a failure keeps that file, and its message names it. */
GSIG_API gsig_status gsig_pipeline_run(gsig_pipeline *pipeline);

/* From any thread: the run ends soon with GSIG_ERROR_CANCELLED and commits no output, unless the output is already
 * committed. */
GSIG_API void gsig_pipeline_cancel(gsig_pipeline *pipeline);

GSIG_API const gsig_op *gsig_pipeline_get_op(const gsig_pipeline *pipeline);
GSIG_API const gsig_pipeline_stats *gsig_pipeline_get_stats(const gsig_pipeline *pipeline);

GSIG_END_DECLS

#endif
