/* Streams: running a chain on blocks as they arrive, with a NaN kept to one gap and with events passed through. */
#ifndef GPUSIG_STREAM_H
#define GPUSIG_STREAM_H

#include <gpusig/gaps.h>
#include <gpusig/op.h>
#include <gpusig/source.h>

GSIG_BEGIN_DECLS

/* A stream gives the same samples as a gsig_pipeline with the same operator, however the input is cut into blocks.
 * It is used by its context's thread. */
typedef struct gsig_stream gsig_stream;

typedef struct gsig_stream_params {
    size_t struct_size;
    const char *chain;        /* a chain's text */
    gsig_op *op;              /* in place of `chain`, an operator that is borrowed until the stream is destroyed */
    const gsig_format *input; /* of the blocks; needed for a `chain` or for `roles` */

    /* NULL, or the role of each channel of `input`. Only the signals are filtered, so an `op` is made for that many
     * channels. The others keep their places, and follow a change of rate without losing an event; events rest at 0.
     * Blocks with such channels are real, interleaved and in host memory, and the chain gives samples. They come
     * out in the signals' type, so with int32 input a `chain` gives float64, and an `op` should too. */
    const gsig_role *roles;

    /* A gsig_nan_policy. KEEP becomes INTERP for integer output, and for spectra after an IIR filter.
     * GSIG_AUTO is KEEP, except that a chain of only copy and gain, which spreads no NaN, is not searched. */
    int nan;
    const char *name; /* of the input, for messages */
} gsig_stream_params;

#define GSIG_STREAM_DEFAULTS                                                                                           \
    .struct_size = sizeof(gsig_stream_params), .chain = NULL, .op = NULL, .input = NULL, .roles = NULL,                \
    .nan = GSIG_AUTO, .name = "input"
#define GSIG_STREAM_PARAMS(...) ((gsig_stream_params){ GSIG_STREAM_DEFAULTS, __VA_ARGS__ })

/* Starts the operator on `ctx`, which must outlive the stream. `params` need only live for the call. */
GSIG_API gsig_status gsig_stream_create(gsig_context *ctx, const gsig_stream_params *params, gsig_stream **stream);
GSIG_API void gsig_stream_destroy(gsig_stream *stream);

GSIG_API const gsig_format *gsig_stream_output_format(const gsig_stream *stream);

/* The capacity that `out` needs for a push of that many frames. */
GSIG_API int64_t gsig_stream_max_output(const gsig_stream *stream, int64_t frames);

/* Takes all of `in`, and fills `out` with the output that is ready. Both blocks are in host memory, or both on the
 * context's GPU. On the host, the call returns when the output is there. On a GPU the work is queued, but the search
 * for gaps waits for the input; integer input and GSIG_NAN_PASS skip that search.
 *
 * Frames wait until their gap has ended, so more may become ready than `out` holds. While gsig_stream_has_output(),
 * collect them by passing NULL for `in`. */
GSIG_API gsig_status gsig_stream_push(gsig_stream *stream, const gsig_block *in, gsig_block *out);
GSIG_API bool gsig_stream_has_output(gsig_stream *stream);

/* Ends the input, and gives as much of the rest as fits in `out`, which has room for a push of at least one frame.
 * Call it until it gives no frames. */
GSIG_API gsig_status gsig_stream_drain(gsig_stream *stream, gsig_block *out);

/* Forgets the input so far, so that another can follow. A stream that has failed or been drained needs this. */
GSIG_API gsig_status gsig_stream_reset(gsig_stream *stream);

/* The gaps since the last reset; NULL if they are not searched for. */
GSIG_API const gsig_gaps_info *gsig_stream_gaps(const gsig_stream *stream);

/* What a user should be told of the input since the last reset: gaps and clipped samples. From 0; NULL past the last.
 * It waits for the device, and the text lasts until the stream is next given a block. */
GSIG_API const char *gsig_stream_warning(gsig_stream *stream, int index);

GSIG_END_DECLS

#endif
