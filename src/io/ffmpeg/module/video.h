/* The video source and sink. seam_video.h says what each function does. */
#ifndef IO_FFMPEG_MODULE_VIDEO_H
#define IO_FFMPEG_MODULE_VIDEO_H

#include "io/ffmpeg/module/decode/nvdec.h"
#include "io/ffmpeg/module/packets.h"
#include "io/ffmpeg/module/pool.h"

/* The sink reads this struct until the sink has started. */
struct video_source {
    const char *name;
    warning_list *warnings;
    demuxer demuxer;
    packet_reader packets;
    AVStream *stream;
    AVRational frame_rate; /* a guess, if the rate varies */
    gsig_format format;    /* as the header gives it */
    gsig_scan stated_scan; /* as the container states it, for frames that carry no scan flag */
    orientation orientation;
    gsig_hdr hdr;
    bool *wanted; /* for each stream, whether the sink wants its packets */

    const gsig_device_info *device;
    AVCodecContext *codec;
    AVPacket *packet;
    bool on_gpu;
    nvdec nvdec;
    picture_pool pool;
    int held;

    bool draining;
    bool needs_key, settling;        /* after a seek: until a key frame is read, and until its picture is given */
    int64_t key_time;                /* the time of that key frame */
    int64_t next_time;               /* the time for a frame that has no timestamp */
    int64_t frames, lost, concealed; /* frames given; packets that gave no frame; frames given with errors */
};

gsig_status video_source_open(const video_setup *setup, video_source **source, gsig_format *format);
gsig_status video_source_start(video_source *s, gsig_context *ctx, int held, const char **decoder);
gsig_status video_source_read(video_source *s, frame_item *p);
void video_source_close(video_source *s);
bool video_source_has_video(const video_source *s);
void video_source_describe(const video_source *s, gsig_video_source_info *info);
gsig_status video_source_seek(video_source *s, double time, bool *moved);
void frame_item_free(frame_item *p);

/* Takes the orientation from the stream's display matrix, or else from the frame's, which may be NULL. */
void video_source_orient(video_source *s, const AVFrame *frame);

/* Fails by name for a picture that gpusig cannot take. */
gsig_status video_source_check(const video_source *s, int width, int height, enum AVPixelFormat pixels);

gsig_status video_sink_open(const video_setup *setup, video_source *source, video_sink **sink);
gsig_status video_sink_start(video_sink *s, gsig_output *output, const frame_item *first, const gsig_format *in,
                             gsig_format *out, const char **encoder);
gsig_status video_sink_get_buffer(video_sink *s, const gsig_format *format, frame_item *p);
gsig_status video_sink_write(video_sink *s, frame_item *p);
void video_sink_close(video_sink *s);

#endif
