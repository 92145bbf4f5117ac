/* The state of a gsig_transcode, shared by the files that plan and run one.
 *
 * Items go round a ring: the decoding thread fills one; the running thread takes its picture through the chain; the
 * encoding thread writes it, and hands it back. */
#ifndef PIPELINE_VIDEO_TRANSCODE_H
#define PIPELINE_VIDEO_TRANSCODE_H

#include "core/threads/ring.h"
#include "core/transfer.h"
#include "io/ffmpeg/seam_video.h"

#include <gpusig/video.h>

#define SPARE_ITEMS 3 /* besides the items in flight: one being decoded, one ready, and one being encoded */

struct gsig_transcode {
    gsig_context *ctx;            /* NULL until the job is started */
    gsig_transcode_params params; /* its strings are not kept */
    gsig_parsed_chain *chain;
    gsig_op *promised; /* the chain, planned for the format in the file's header */

    const video_module *ffmpeg;
    input input;
    video_source *source;
    video_sink *sink;
    gsig_output *output;
    warning_list warnings;

    gsig_video *video;
    gsig_format in, out;     /* the input and output formats of `video` */
    orientation orientation; /* the orientation that `video` undoes */
    bool told_of_change, told_of_aspect;

    ring ring;
    frame_item items[TRANSFER_MAX_SLOTS + SPARE_ITEMS];
    int n_items;
    int64_t submitted, filtered; /* items that have entered, and left, the frame loop */
    double began, origin;        /* on the steady clock: the run's start, and the input's time 0 */
    gsig_transcode_stats stats;
    double decoding, encoding; /* seconds; owned by the decoding and encoding threads until they end */
    bool started, ran;
};

/* Makes `promised`, from the format that the header gives. */
gsig_status transcode_plan_promised(gsig_transcode *t, const gsig_format *stored);

/* Starts the sink, and makes `video`, for the first picture. */
gsig_status transcode_plan_first(gsig_transcode *t, const frame_item *first);

/* Whether `video` suits a picture. */
bool transcode_suits(const gsig_transcode *t, const frame_item *p);

/* Makes `video` again, for a picture of another format. No frame is in flight. */
gsig_status transcode_plan_again(gsig_transcode *t, const frame_item *p);

extern const ring_class transcode_ring;

#endif
