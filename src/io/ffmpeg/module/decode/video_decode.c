/* Decodes a video's packets into frame items. */
#include "io/ffmpeg/module/video.h"

#include "core/context.h"
#include "io/ffmpeg/module/hdr.h"

#include <inttypes.h>

#define ITEM_PACKETS   64     /* after this many packets of other streams, an item is passed on without a picture */
#define FIRST_PACKETS  100000 /* the limit on such packets before the first picture, which every first item needs */
#define SPARE_PICTURES 4      /* for the references that a decoder gathers after its first picture */

/* Runs on the decoder's threads. */
static int get_buffer(AVCodecContext *codec, AVFrame *frame, int flags)
{
    picture_pool *pool = codec->opaque;
    int width = frame->width, height = frame->height, alignments[AV_NUM_DATA_POINTERS];
    avcodec_align_dimensions2(codec, &width, &height, alignments);
    if (!pixels_find(frame->format) || !pool_fill(pool, frame, width, height))
        return avcodec_default_get_buffer2(codec, frame, flags);
    frame->opaque = pool;
    return 0;
}

gsig_status video_source_start(video_source *s, gsig_context *ctx, int held, const char **decoder)
{
    *decoder = s->codec->codec->name;
    s->device = ctx->device;
    s->held = held;
    s->codec->flags |= AV_CODEC_FLAG_UNALIGNED; /* else a crop on the left is rounded */
    s->codec->max_pixels = (int64_t)GSIG_MAX_IMAGE_SIDE * GSIG_MAX_IMAGE_SIDE;
    pool_open(&s->pool, ctx);
    if (s->on_gpu) {
        TRY(nvdec_open(&s->nvdec, s->name, ctx, held, s->codec));
    } else if (s->codec->codec->capabilities & AV_CODEC_CAP_DR1) {
        s->codec->opaque = &s->pool;
        s->codec->get_buffer2 = get_buffer;
        CALLBACKS_ARE_SAFE(s->codec);
    }
    const gsig_status status = demuxer_open_codec(&s->demuxer, s->codec);
    return s->nvdec.status && status ? s->nvdec.status : status;
}

void frame_item_free(frame_item *p)
{
    av_frame_free(&p->decoded);
    av_frame_free(&p->filtered);
    for (int i = 0; i < p->n_packets; i++)
        av_packet_free(&p->packets[i]);
    av_free(p->packets);
    *p = (frame_item){ 0 };
}

static gsig_status check(video_source *s, int error)
{
    if (s->on_gpu)
        TRY(nvdec_check(&s->nvdec, error));
    if (error == AVERROR(ENOMEM))
        return host_fail_memory();
    s->lost += error < 0 && error != AVERROR(EAGAIN) && error != AVERROR_EOF && !s->settling;
    return GSIG_OK;
}

static gsig_status carry(frame_item *p, const AVPacket *packet)
{
    AVPacket *copy = av_packet_clone(packet);
    if (copy && av_dynarray_add_nofree(&p->packets, &p->n_packets, copy) >= 0)
        return GSIG_OK;
    av_packet_free(&copy);
    return host_fail_memory();
}

/* After a seek, decoding begins at a key frame. */
static bool is_decodable(video_source *s, const AVPacket *packet)
{
    if (s->needs_key && packet->flags & AV_PKT_FLAG_KEY) {
        s->key_time = packet->pts;
        s->needs_key = false;
    }
    return !s->needs_key;
}

/* After a seek, pictures that show before the key frame may refer to pictures that were never decoded, and a picture
 * with no timestamp cannot be placed. */
static bool is_whole(video_source *s, const AVFrame *frame)
{
    const int64_t time = frame->best_effort_timestamp;
    s->settling = s->settling && (time == AV_NOPTS_VALUE || time < s->key_time);
    return !s->settling;
}

/* To a codec, an empty packet is the end. */
static gsig_status feed(video_source *s, frame_item *p)
{
    TRY(packets_read(&s->packets, s->packet, &s->draining));
    if (s->draining || (s->packet->stream_index == s->stream->index && s->packet->size && is_decodable(s, s->packet)))
        return check(s, avcodec_send_packet(s->codec, s->draining ? NULL : s->packet));
    return s->wanted[s->packet->stream_index] ? carry(p, s->packet) : GSIG_OK;
}

static void set_time(video_source *s, frame_item *p)
{
    AVFrame *frame = p->decoded;
    frame->pts = frame->best_effort_timestamp != AV_NOPTS_VALUE ? frame->best_effort_timestamp : s->next_time;
    if (FRAME_DURATION(frame) < 1)
        FRAME_DURATION(frame) = av_rescale_q(1, av_inv_q(s->frame_rate), s->stream->time_base);
    s->next_time = av_sat_add64(frame->pts, FRAME_DURATION(frame));
    p->time = (double)frame->pts * av_q2d(s->stream->time_base);
    p->duration = (double)FRAME_DURATION(frame) * av_q2d(s->stream->time_base);
}

static gsig_status describe(video_source *s, frame_item *p)
{
    AVFrame *frame = p->decoded;
    enum AVPixelFormat pixels = frame->format;
    if (s->on_gpu)
        TRY(nvdec_receive(&s->nvdec, frame, &p->in, &pixels));
    TRY(video_source_check(s, frame->width, frame->height, pixels));
    const pixel_kind *kind = pixels_find(pixels);
    if (!s->on_gpu)
        p->in = pixels_image(frame, kind->pixels);

    frame->sample_aspect_ratio = av_guess_sample_aspect_ratio(s->demuxer.file, s->stream, frame);
    p->format = s->format;
    p->format.width = p->in.width;
    p->format.height = p->in.height;
    p->format.pixel_aspect = frame->sample_aspect_ratio.num ? av_q2d(frame->sample_aspect_ratio) : 1;
    pixels_import(&p->format, kind, frame->color_range, frame->colorspace, frame->chroma_location);
    p->format.scan = !FRAME_IS_INTERLACED(frame) ? s->stated_scan
                     : FRAME_IS_TOP_FIRST(frame) ? GSIG_SCAN_TOP_FIRST
                                                 : GSIG_SCAN_BOTTOM_FIRST;
    video_source_orient(s, frame);
    p->orientation = s->orientation;
    p->memory = s->on_gpu ? PICTURE_ON_DEVICE : frame->opaque == &s->pool ? PICTURE_PINNED : PICTURE_PAGEABLE;
    p->has_picture = true;
    set_time(s, p);

    s->concealed += frame->decode_error_flags || frame->flags & AV_FRAME_FLAG_CORRUPT;
    if (!s->frames++) {
        hdr_find(&s->hdr, s->stream, frame);
        pool_reserve(&s->pool, s->held + SPARE_PICTURES);
    }
    return GSIG_OK;
}

static void warn_of_damage(const video_source *s)
{
    if (s->lost)
        host->note(s->warnings, "%s: damaged: %" PRId64 " packet(s) of video could not be decoded, and were left out",
                   s->name, s->lost);
    if (s->concealed)
        host->note(s->warnings, "%s: damaged: %" PRId64 " frame(s) were decoded with errors", s->name, s->concealed);
}

gsig_status video_source_read(video_source *s, frame_item *p)
{
    frame_item_free(p);
    if (!(p->decoded = av_frame_alloc()))
        return host_fail_memory();
    while (!p->last && p->n_packets < (s->frames ? ITEM_PACKETS : FIRST_PACKETS)) {
        const int error = avcodec_receive_frame(s->codec, p->decoded);
        TRY(check(s, error));
        if (error >= 0 && is_whole(s, p->decoded))
            return describe(s, p);
        p->last = error == AVERROR_EOF || (error == AVERROR(EAGAIN) && s->draining);
        if (error == AVERROR(EAGAIN) && !s->draining)
            TRY(feed(s, p));
    }
    if (!s->frames)
        return HOST_FAIL(GSIG_ERROR_DATA, "%s: none of its video can be decoded", s->name);
    if (p->last)
        warn_of_damage(s);
    return GSIG_OK;
}
