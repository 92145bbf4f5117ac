/* Running a chain on video frames, from the caller's own loop. */
#ifndef GPUSIG_VIDEO_H
#define GPUSIG_VIDEO_H

#include <gpusig/chain.h>
#include <gpusig/image.h>
#include <gpusig/op.h>

GSIG_BEGIN_DECLS

/* Each input frame gives one output frame. A frame may be in pageable memory, in pinned memory (from gsig_host_alloc()
 * or CUDA), which is faster, or in GPU memory; the kind is detected from its address. Use a gsig_video only on its
 * context's thread. For another size or pixel format, create another gsig_video. */
typedef struct gsig_video gsig_video;

typedef struct gsig_video_params {
    size_t struct_size;
    const char *chain;
    const gsig_format *input;
    int64_t depth; /* frames that may be submitted and not yet waited for, 1 to 16 */
    /* Strips of a frame whose upload, kernels and download overlap, 1 to 64. The result does not depend on it. */
    int64_t bands;
    bool timed;                            /* time the stages, which costs a few microseconds per band */
    const gsig_parsed_chain *parsed_chain; /* in place of `chain`; it need only live for the call */
} gsig_video_params;

#define GSIG_VIDEO_DEFAULTS                                                                                            \
    .struct_size = sizeof(gsig_video_params), .chain = NULL, .input = NULL, .depth = 1, .bands = GSIG_AUTO,            \
    .timed = false, .parsed_chain = NULL
#define GSIG_VIDEO_PARAMS(...) ((gsig_video_params){ GSIG_VIDEO_DEFAULTS, __VA_ARGS__ })

/* A frame's timings, in seconds. The stages overlap, so they may add up to more than the total; they are 0 unless
 * `timed`. */
typedef struct gsig_video_times {
    double total; /* from the call that submitted the frame to the end of the wait for it */
    double upload, kernels, download;
} gsig_video_times;

/* Allocates all buffers, and runs a blank frame so that the first real frame is as fast as the rest. */
GSIG_API gsig_status gsig_video_create(gsig_context *ctx, const gsig_video_params *params, gsig_video **video);

/* Waits for the frames in flight, whose outputs may be left unwritten. */
GSIG_API void gsig_video_destroy(gsig_video *video);

/* The chain, to ask for its output format or description. */
GSIG_API const gsig_op *gsig_video_get_op(const gsig_video *video);

/* Returns with the result in `out`, which must not overlap `in`. No other frame may be in flight. */
GSIG_API gsig_status gsig_video_process(gsig_video *video, const gsig_image *in, const gsig_image *out);

/* gsig_video_process() in two halves, to overlap one frame with the next. The pixels of both images must stay,
 * untouched, until the frame has been waited for. Work that writes `in` on another CUDA stream must be done before the
 * frame is submitted. */
GSIG_API gsig_status gsig_video_submit(gsig_video *video, const gsig_image *in, const gsig_image *out);

/* Waits for the oldest frame in flight. */
GSIG_API gsig_status gsig_video_wait(gsig_video *video);

/* The timings of the frame that was waited for last. */
GSIG_API const gsig_video_times *gsig_video_get_times(const gsig_video *video);

/* Clears the state left by earlier frames, as after a cut. No frame may be in flight. */
GSIG_API gsig_status gsig_video_reset(gsig_video *video);

GSIG_END_DECLS

#endif
