/* Taps: watching the samples that enter a pipeline's operator or chain, and those that leave it. */
#ifndef GPUSIG_TAP_H
#define GPUSIG_TAP_H

#include <gpusig/sink.h>
#include <gpusig/source.h>

GSIG_BEGIN_DECLS

/* Channels that go through the chain together. All of it lasts until the tap's end() has returned. */
typedef struct gsig_tap_part {
    const gsig_source *source;         /* of this part alone */
    int index;                         /* the part's, as in gsig_source_params */
    const gsig_format *input, *output; /* of the blocks */
    const int *channels;               /* for each channel of `input`, its index for gsig_source_channel() */
} gsig_tap_part;

/* A tap sees each part of the input once, in order, in interleaved blocks on the host that last only for the call. It
 * must not change them. Frames are evenly spaced in time. Where an EDF or miniSEED file has long breaks, or channels
 * that start apart, the pipeline reads and filters it a second time to give them so.
 *
 * Any function may be NULL. A status other than GSIG_OK, as from gsig_fail(), ends the run with that failure. */
typedef struct gsig_tap {
    size_t struct_size;
    gsig_status (*begin)(void *user, const gsig_tap_part *part); /* on the running thread */

    /* These two run at the same time, on the reading and the writing thread. */
    gsig_sink_fn input;  /* as it was read, before gaps are filled */
    gsig_sink_fn output; /* with gaps put back, and not yet rounded to the sample type of the pipeline's `output` */

    gsig_status (*end)(void *user); /* on the running thread, unless the part has failed */
    void *user;
} gsig_tap;

#define GSIG_TAP_DEFAULTS                                                                                              \
    .struct_size = sizeof(gsig_tap), .begin = NULL, .input = NULL, .output = NULL, .end = NULL, .user = NULL
#define GSIG_TAP(...) ((gsig_tap){ GSIG_TAP_DEFAULTS, __VA_ARGS__ })

GSIG_END_DECLS

#endif
