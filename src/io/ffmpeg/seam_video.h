/* The FFmpeg module's video source and sink, as the library sees them. */
#ifndef IO_FFMPEG_SEAM_VIDEO_H
#define IO_FFMPEG_SEAM_VIDEO_H

#include "io/source/input.h"
#include "io/warnings.h"

#include <gpusig/image.h>
#include <gpusig/output.h>
#include <gpusig/transcode.h>
#include <gpusig/video_source.h>

typedef enum picture_memory { PICTURE_PAGEABLE, PICTURE_PINNED, PICTURE_ON_DEVICE } picture_memory;

/* To show a picture, turn it clockwise by `rotation` degrees, and then mirror it or not. */
typedef struct orientation {
    int rotation;
    bool mirrored;
} orientation;

/* The unit that passes from the source to the sink: a picture, and the other streams' packets that were read before it.
 * There is no picture where only other streams continue, or at the end. Zero-initialise it. */
typedef struct frame_item {
    bool has_picture, last;
    gsig_format format; /* the format for the chain; `in` may hold the same samples in another pixel format */
    gsig_image in, out;
    picture_memory memory; /* of `in` */
    orientation orientation;
    gsig_scan out_scan;    /* of `out` */
    double time, duration; /* seconds */

    /* Private to the module. */
    struct AVFrame *decoded, *filtered;
    struct AVPacket **packets;
    int n_packets;
} frame_item;

typedef struct video_source video_source;
typedef struct video_sink video_sink;

/* The settings of a source and its sink. `params` need only live for the call; the other fields must outlive the
 * source. */
typedef struct video_setup {
    const gsig_transcode_params *params;
    input *input; /* for a URL, only its name and its interruption count */
    bool is_url;
    const char *output_name, *container; /* NULL if the result is discarded */
    warning_list *warnings;
} video_setup;

/* Close the sink and then the source, even if opening them failed. */
typedef struct video_module {
    /* Gives the format that the header promises. */
    gsig_status (*source_open)(const video_setup *setup, video_source **source, gsig_format *format);

    /* Opens the decoder, for a caller that holds up to `held` items. Gives the decoder's name. */
    gsig_status (*source_start)(video_source *source, gsig_context *ctx, int held, const char **decoder);

    /* Empties the item and fills it again. The first item has a picture. */
    gsig_status (*source_read)(video_source *source, frame_item *p);
    void (*source_close)(video_source *source);

    /* Whether a source that failed to open has a video stream. */
    bool (*source_has_video)(const video_source *source);

    /* Fills in all but `format` and `seekable`. */
    void (*source_describe)(const video_source *source, gsig_video_source_info *info);

    /* Moves to a key frame near an item's `time`, or to the end. Does not move if the file's timestamps are
     * unreliable. */
    gsig_status (*source_seek)(video_source *source, double time, bool *moved);

    /* Checks everything that needs no picture. */
    gsig_status (*sink_open)(const video_setup *setup, video_source *source, video_sink **sink);

    /* Opens the encoder for pictures like `first`, which the chain takes from `in` to `out`, and writes the header.
     * `out` becomes the format that the encoder needs. Gives the encoder's name, if there is one. */
    gsig_status (*sink_start)(video_sink *sink, gsig_output *output, const frame_item *first, const gsig_format *in,
                              gsig_format *out, const char **encoder);

    /* Allocates an item's `out` image. May run concurrently with sink_write(). With no encoder, the format may change
     * between items. */
    gsig_status (*sink_get_buffer)(video_sink *sink, const gsig_format *format, frame_item *p);

    /* Writes an item. The last item ends the file. */
    gsig_status (*sink_write)(video_sink *sink, frame_item *p);
    void (*sink_close)(video_sink *sink);

    /* Call before the source or the sink is closed. */
    void (*frame_item_free)(frame_item *p);
} video_module;

static inline bool pixels_are_yuv(gsig_pixels pixels)
{
    return pixels >= GSIG_PIXELS_NV12 && pixels <= GSIG_PIXELS_YUV444P10;
}

#endif
