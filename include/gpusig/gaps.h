/* Gaps: keeping NaN and infinite samples local, where a filter would spread them over all that follows. */
#ifndef GPUSIG_GAPS_H
#define GPUSIG_GAPS_H

#include <gpusig/format.h>

GSIG_BEGIN_DECLS

/* How to treat a gap, which is a run of NaN or infinite samples in one channel. */
typedef enum gsig_nan_policy {
    GSIG_NAN_KEEP, /* as INTERP, and the output is NaN in every frame whose period overlaps the gap's */
    /* A line between the gap's neighbours; at an end, the only neighbour's value; with no neighbour, 0. */
    GSIG_NAN_INTERP,
    GSIG_NAN_ZERO,
    GSIG_NAN_ERROR, /* GSIG_ERROR_DATA */
    GSIG_NAN_PASS,  /* gaps are only counted */
} gsig_nan_policy;

/* Fills gaps before an operator and restores them after it. Works on interleaved host blocks, in place. The result does
 * not depend on the block sizes. Held frames beyond a few megabytes go to an unlinked file in TMPDIR. One thread at a
 * time, except that a second thread may call gsig_gaps_restore(). */
typedef struct gsig_gaps gsig_gaps;

typedef struct gsig_gaps_params {
    size_t struct_size;
    gsig_nan_policy nan;
    const char *name; /* of the input, for messages */
    /* The operator's formats. Only KEEP needs `output`, which must be floating-point samples. */
    const gsig_format *input, *output;

    /* The operator mixes channels, so a gap in any is put back into all. That is implied unless the output's channel
     * count is a multiple of the input's. */
    bool mixed;
} gsig_gaps_params;

#define GSIG_GAPS_DEFAULTS                                                                                             \
    .struct_size = sizeof(gsig_gaps_params), .nan = GSIG_NAN_KEEP, .name = "input", .input = NULL, .output = NULL,     \
    .mixed = false
#define GSIG_GAPS_PARAMS(...) ((gsig_gaps_params){ GSIG_GAPS_DEFAULTS, __VA_ARGS__ })

typedef struct gsig_gaps_info {
    gsig_nan_policy nan;
    int64_t count, samples; /* so far, over all channels */
    int64_t first_frame;    /* with first_channel, from 0: where the first gap begins, if there is one */
    int first_channel;
} gsig_gaps_info;

GSIG_API gsig_status gsig_gaps_create(const gsig_gaps_params *params, gsig_gaps **gaps);
GSIG_API void gsig_gaps_destroy(gsig_gaps *gaps);

/* Consumes the block's frames, and refills the block, up to its capacity, with the next frames that are ready for the
 * operator. Frames are held until their gap has ended: collect them by passing empty blocks until a block stays
 * empty. */
GSIG_API gsig_status gsig_gaps_fill(gsig_gaps *gaps, gsig_block *block);

/* Ends the input, which makes all frames ready. */
GSIG_API gsig_status gsig_gaps_end(gsig_gaps *gaps);

/* Puts the gaps back into the operator's output. Pass all of that output, in order. */
GSIG_API gsig_status gsig_gaps_restore(gsig_gaps *gaps, gsig_block *block);

GSIG_API const gsig_gaps_info *gsig_gaps_describe(const gsig_gaps *gaps);

GSIG_END_DECLS

#endif
