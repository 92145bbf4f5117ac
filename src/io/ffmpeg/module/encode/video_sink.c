/* The video sink: writes frame items to a file, with the pictures' tags and times. */
#include "io/ffmpeg/module/encode/encoder.h"
#include "io/ffmpeg/module/encode/routes.h"
#include "io/ffmpeg/module/hdr.h"
#include "io/ffmpeg/module/picture_tags.h"

#include <libavutil/avstring.h>

#include <inttypes.h>
#include <math.h>

struct video_sink {
    video_source *source;
    warning_list *warnings;
    muxer muxer;
    routes routes;

    encoder_choice choice;
    AVCodecContext *encoder; /* NULL if the pictures are discarded */
    track *video;
    gsig_hdr hdr;
    picture_pool pool;
    AVRational time_base; /* of the decoded frames */
    bool reserved;        /* used only by sink_get_buffer() */
    double first_time;
    int64_t last_time;
};

gsig_status video_sink_open(const video_setup *setup, video_source *source, video_sink **sink)
{
    video_sink *s = *sink = av_malloc(sizeof(*s));
    if (!s)
        return host_fail_memory();
    *s = (video_sink){ .source = source, .warnings = setup->warnings, .time_base = source->stream->time_base };
    TRY(muxer_open(&s->muxer, setup->output_name, setup->container));
    s->muxer.live = setup->output_name && input_is_pipe(setup->input);
    TRY(encoder_choose(&s->choice, setup->params->codec, setup->params->quality, source->stream->codecpar->codec_id));
    TRY(routes_open(&s->routes, setup, source, &s->muxer));
    s->video = &s->routes.all[source->stream->index].track;
    return GSIG_OK;
}

void video_sink_close(video_sink *s)
{
    if (!s)
        return;
    routes_close(&s->routes);
    avcodec_free_context(&s->encoder);
    muxer_close(&s->muxer);
    pool_close(&s->pool);
    av_free(s);
}

/* Copies the side data that says how to show the pictures, from the container or else from the first picture. */
static gsig_status copy_side_data(video_sink *s, const AVFrame *first)
{
    static const struct {
        enum AVPacketSideDataType of_stream;
        enum AVFrameSideDataType of_frame;
    } kinds[] = {
        { AV_PKT_DATA_STEREO3D, AV_FRAME_DATA_STEREO3D },
        { AV_PKT_DATA_SPHERICAL, AV_FRAME_DATA_SPHERICAL },
        { AV_PKT_DATA_ICC_PROFILE, AV_FRAME_DATA_ICC_PROFILE },
    };
    for (int i = 0; i < COUNT(kinds); i++) {
        size_t size;
        const uint8_t *data = stream_side_data(s->source->stream, kinds[i].of_stream, &size);
        const AVFrameSideData *own = data ? NULL : av_frame_get_side_data(first, kinds[i].of_frame);
        if (!data && !own)
            continue;
        uint8_t *copy = stream_new_side_data(s->video->stream, kinds[i].of_stream, own ? own->size : size);
        if (!copy)
            return host_fail_memory();
        memcpy(copy, own ? own->data : data, own ? own->size : size);
    }
    return GSIG_OK;
}

static gsig_status describe_video(video_sink *s, const AVFrame *first)
{
    const AVCodecContext *e = s->encoder;
    AVStream *stream = s->video->stream;
    TRY(track_set_encoder(s->video, e));
    stream->avg_frame_rate = e->framerate;
    stream->sample_aspect_ratio = e->sample_aspect_ratio;
    if (e->codec_id == AV_CODEC_ID_HEVC && av_match_name(s->muxer.container->muxer, "mp4,mov"))
        stream->codecpar->codec_tag = MKTAG('h', 'v', 'c', '1'); /* the tag that Apple's players accept */
    s->hdr = s->source->hdr;
    s->video->hdr = &s->hdr;
    TRY(hdr_describe_stream(&s->hdr, stream));
    TRY(picture_tags_write(s->muxer.file, stream, &s->hdr));
    return copy_side_data(s, first);
}

/* With no encoder, the track only stands in for the pictures. */
static void describe_nothing(video_sink *s)
{
    s->video->stream->codecpar->codec_type = AVMEDIA_TYPE_DATA;
    s->video->stream->time_base = s->time_base;
}

/* Sound may begin just before 0, to prime its decoder. FFmpeg would move all the times up to make room,
 * as it must for WebM and the containers with no negative times. */
static void allow_lead_in(video_sink *s)
{
    const int64_t start = s->source->demuxer.file->start_time;
    if (!strcmp(s->muxer.container->muxer, "matroska") && s->first_time >= 0 && start > -AV_TIME_BASE)
        s->muxer.file->avoid_negative_ts = 0;
}

/* Y4M does not store the colour matrix, so readers guess it from the height. */
static void warn_of_matrix(video_sink *s, const gsig_format *out)
{
    const gsig_matrix guess = out->height <= 576 ? GSIG_MATRIX_BT601 : GSIG_MATRIX_BT709;
    if (!strcmp(s->muxer.container->extension, "y4m") && pixels_are_yuv(out->pixels) && out->matrix != guess)
        host->note(s->warnings,
                   "%s: Y4M cannot name its colour matrix; end the chain with format=PIXELS:matrix=%s, or write .mkv",
                   s->muxer.name, guess == GSIG_MATRIX_BT601 ? "bt601" : "bt709");
}

/* WebM keeps alpha in a second stream of packets, which FFmpeg's own decoders ignore. */
static void warn_of_alpha(video_sink *s)
{
    const AVDictionaryEntry *mode = av_dict_get(s->source->stream->metadata, "alpha_mode", NULL, 0);
    if (mode && !strcmp(mode->value, "1") && s->encoder)
        host->note(s->warnings, "%s: its alpha channel cannot be decoded, and is left out", s->source->name);
}

gsig_status video_sink_start(video_sink *s, gsig_output *output, const frame_item *first, const gsig_format *in,
                             gsig_format *out, const char **encoder)
{
    const video_source *source = s->source;
    encoder_job job = { .muxer = &s->muxer,
                        .warnings = s->warnings,
                        .device = source->device,
                        .time_base = s->time_base,
                        .frame_rate = source->frame_rate,
                        .first = first->decoded,
                        .jpeg = pixels_find(source->stream->codecpar->format)->jpeg,
                        .in = *in,
                        .out = *out };
    pool_open(&s->pool, source->pool.ctx);
    s->first_time = first->time;
    TRY(encoder_open(&s->choice, &job, &s->encoder));
    *out = job.out;
    *encoder = s->encoder ? s->encoder->codec->name : NULL;
    if (s->encoder)
        TRY(describe_video(s, first->decoded));
    else
        describe_nothing(s);
    allow_lead_in(s);
    warn_of_matrix(s, out);
    warn_of_alpha(s);
    return muxer_start(&s->muxer, output, source->demuxer.file);
}

gsig_status video_sink_get_buffer(video_sink *s, const gsig_format *format, frame_item *p)
{
    AVFrame *frame = p->filtered = av_frame_alloc();
    if (!frame)
        return host_fail_memory();
    frame->format = pixels_to_av(format->pixels, false);
    frame->width = format->width;
    frame->height = format->height;
    if (!pool_fill(&s->pool, frame, frame->width, frame->height) && av_frame_get_buffer(frame, 0) < 0)
        return host_fail_memory();
    if (!s->reserved)
        pool_reserve(&s->pool, s->source->held - 1);
    s->reserved = true;
    p->out = pixels_image(frame, format->pixels);
    p->out_scan = format->scan;
    return GSIG_OK;
}

static void set_time(video_sink *s, const frame_item *p, AVFrame *frame)
{
    const AVRational unit = s->encoder->time_base;
    const int64_t count = s->video->frames;
    if (s->muxer.container->fixed_rate) {
        frame->pts = count;
        if (fabs((p->time - s->first_time) / av_q2d(unit) - (double)count) > 1.5) {
            host->note(s->warnings, "%s: this format spaces frames evenly, and the input's were not evenly spaced",
                       s->muxer.name);
            s->first_time = NAN; /* warn only once */
        }
    } else {
        frame->pts = av_rescale_q(frame->pts, s->time_base, unit);
        if (count && frame->pts <= s->last_time) {
            frame->pts = av_sat_add64(s->last_time, 1);
            host->note(s->warnings, "%s: some frames' timestamps did not increase, and were moved later",
                       s->muxer.name);
        }
    }
    FRAME_DURATION(frame) = MAX(av_rescale_q(FRAME_DURATION(frame), s->time_base, unit), 1);
    s->last_time = frame->pts;
}

static gsig_status write_picture(video_sink *s, const frame_item *p)
{
    const AVCodecContext *e = s->encoder;
    AVFrame *frame = p->filtered;
    if (av_frame_copy_props(frame, p->decoded) < 0)
        return host_fail_memory();
    frame->format = e->pix_fmt;
    frame->crop_left = frame->crop_top = 0;
    frame->sample_aspect_ratio = e->sample_aspect_ratio;
    frame->color_range = e->color_range;
    frame->colorspace = e->colorspace;
    frame->chroma_location = e->chroma_sample_location;
    av_frame_remove_side_data(frame, AV_FRAME_DATA_DISPLAYMATRIX);
    if (p->out_scan || p->format.scan)
        frame_set_fields(frame, p->out_scan, p->out_scan == GSIG_SCAN_TOP_FIRST);
    frame->pict_type = AV_PICTURE_TYPE_NONE;
    frame->quality = e->global_quality;
    set_time(s, p, frame);
    return muxer_encode(&s->muxer, s->video, s->encoder, frame);
}

static gsig_status finish(video_sink *s)
{
    TRY(routes_finish(&s->routes));
    if (s->encoder)
        TRY(muxer_encode(&s->muxer, s->video, s->encoder, NULL));
    if (s->muxer.refused)
        host->note(s->warnings, "%s: damaged: %" PRId64 " packet(s) could not be copied, and were left out",
                   s->source->name, s->muxer.refused);
    return muxer_finish(&s->muxer);
}

gsig_status video_sink_write(video_sink *s, frame_item *p)
{
    for (int i = 0; i < p->n_packets; i++)
        TRY(routes_write(&s->routes, p->packets[i]));
    if (p->has_picture && s->encoder)
        TRY(write_picture(s, p));
    return p->last ? finish(s) : GSIG_OK;
}
