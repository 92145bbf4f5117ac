/* Reads the sound of whatever FFmpeg can open. */
#include "pipeline/io/ffmpeg/decoder.h"

#include <libavutil/avstring.h>

#include <inttypes.h>
#include <stdio.h>

#define LEAD_PACKETS 64   /* decoded before a seek's target: MP3's bit reservoir can reach back about 30 */
#define LOSSY_SLACK  0.5  /* seconds by which priming and padding may leave a stream short of its declared length */
#define CLOCK_SLACK  0.01 /* the same for a container's coarse clock */
#define MIN_GAP      0.05 /* seconds between two frames' timestamps that mean lost sound, not jitter */
#define PLACEHOLDER  2e9  /* bytes: from here up, a size in a pipe only means "long" */

typedef struct audio {
    decoder decoder;
    enum AVSampleFormat sample_format; /* packed */
    int used;                          /* samples of the decoder's frame that have been given out */
    int64_t position;
    bool skipped; /* packets, since the decoder's frame */
    bool ended;
} audio;

_Static_assert(sizeof(audio) <= FFMPEG_STATE_SIZE, "the library allocates the state");

static gsig_dtype dtype_of(enum AVSampleFormat format)
{
    switch (format) {
    case AV_SAMPLE_FMT_U8:
    case AV_SAMPLE_FMT_S16:
        return GSIG_INT16;
    case AV_SAMPLE_FMT_S32:
        return GSIG_INT32;
    case AV_SAMPLE_FMT_FLT:
        return GSIG_FLOAT32;
    default:
        return GSIG_FLOAT64;
    }
}

static void name_container(reader *r, const char *format)
{
    static const char *const names[][2] = {
        { "mov", "MP4" }, { "matroska", "Matroska" }, { "mp3", "MPEG" }, { "aac", "ADTS" }, { "mpegts", "MPEG-TS" },
    };
    snprintf(r->container, sizeof(r->container), "%.*s", (int)strcspn(format, ","), format);
    for (int i = 0; i < COUNT(names); i++) {
        if (!strcmp(r->container, names[i][0])) {
            snprintf(r->container, sizeof(r->container), "%s", names[i][1]);
            return;
        }
    }
    for (char *c = r->container; *c; c++)
        *c = (char)av_toupper(*c);
}

static void set_length(reader *r, const decoder *d)
{
    const bool own = d->stream->duration > 0, flac = !strcmp(r->container, "FLAC");
    const double seconds = own ? (double)d->stream->duration * av_q2d(d->stream->time_base)
                               : (double)d->demuxer.file->duration / AV_TIME_BASE;
    const double length = seconds * r->format.rate + 0.5, bytes = seconds * (double)d->stream->codecpar->bit_rate / 8;
    if (!(length >= 1 && length < 0x1p62) || (input_is_pipe(&r->input) && bytes >= PLACEHOLDER))
        return;
    r->format.length = (int64_t)length;

    const AVCodecDescriptor *codec = d->codec->codec_descriptor;
    const double slack = flac ? 0 : codec && !(codec->props & AV_CODEC_PROP_LOSSY) ? CLOCK_SLACK : LOSSY_SLACK;
    if ((own || d->demuxer.file->nb_streams == 1) &&
        d->demuxer.file->duration_estimation_method == AVFMT_DURATION_FROM_STREAM)
        r->promised = r->format.length - (int64_t)(slack * r->format.rate);
}

static gsig_status audio_open(reader *r)
{
    audio *a = r->state;
    decoder *d = &a->decoder;
    TRY(decoder_open(d, &r->input));
    if (!d->stream)
        return GSIG_OK;

    /* Only a decoded frame tells the truth: HE-AAC, for one, doubles the rate that its header gives. */
    TRY(decoder_next(d, &a->ended));
    if (a->ended && (d->damaged || d->codec->sample_rate < 1))
        return HOST_FAIL(GSIG_ERROR_DATA, "%s: damaged: none of its audio can be decoded", r->input.name);
    a->sample_format = av_get_packed_sample_fmt(a->ended ? d->codec->sample_fmt : d->frame->format);
    r->format.dtype = dtype_of(a->sample_format);
    r->bits = d->codec->bits_per_raw_sample;
    r->format.channels = (a->ended ? d->codec->ch_layout : d->frame->ch_layout).nb_channels;
    r->format.rate = a->ended ? d->codec->sample_rate : d->frame->sample_rate;

    const AVCodecDescriptor *codec = avcodec_descriptor_get(d->codec->codec_id);
    snprintf(r->encoding, sizeof(r->encoding), "%s",
             codec && codec->long_name ? codec->long_name : d->codec->codec->name);
    name_container(r, d->demuxer.file->iformat->name);
    set_length(r, d);
    return GSIG_OK;
}

static gsig_status next_frame(reader *r)
{
    audio *a = r->state;
    const AVFrame *frame = a->decoder.frame;
    const int64_t before = a->skipped ? AV_NOPTS_VALUE : frame->pts;
    const double lasted = frame->nb_samples / r->format.rate;
    a->used = 0;
    a->skipped = false;
    TRY(decoder_next(&a->decoder, &a->ended));
    if (a->ended)
        return GSIG_OK;

    const double seconds = (double)a->position / r->format.rate;
    if (before != AV_NOPTS_VALUE && frame->pts != AV_NOPTS_VALUE) {
        const double gap = ((double)frame->pts - (double)before) * av_q2d(a->decoder.stream->time_base) - lasted;
        if (gap > MIN_GAP)
            host->warn(r, "%.3f s of sound are missing at %.3f s; what follows comes that much early", gap, seconds);
    }
    if (frame->sample_rate != r->format.rate || frame->ch_layout.nb_channels != r->format.channels)
        return HOST_FAIL(GSIG_ERROR_UNSUPPORTED,
                         "%s: the format changes at %.3f s, from %d channel(s) at %.0f Hz to %d at %d Hz",
                         r->input.name, seconds, r->format.channels, r->format.rate, frame->ch_layout.nb_channels,
                         frame->sample_rate);
    if (av_get_packed_sample_fmt(frame->format) != a->sample_format)
        return HOST_FAIL(GSIG_ERROR_UNSUPPORTED, "%s: the sample type changes at %.3f s", r->input.name, seconds);
    return GSIG_OK;
}

/* Copies `count` samples that lie together to places `step` apart, from element `at` of `to`. */
static void spread(enum AVSampleFormat format, void *to, size_t at, size_t step, const void *from, size_t count)
{
#define SPREAD(to_type, from_type, value)                                                                              \
    for (size_t i = 0; i < count; i++) {                                                                               \
        const from_type x = ((const from_type *)from)[i];                                                              \
        ((to_type *)to)[at + i * step] = (to_type)(value);                                                             \
    }                                                                                                                  \
    break

    switch (format) {
    case AV_SAMPLE_FMT_U8:
        SPREAD(int16_t, uint8_t, (x - 128) * 256);
    case AV_SAMPLE_FMT_S16:
        SPREAD(int16_t, int16_t, x);
    case AV_SAMPLE_FMT_S32:
        SPREAD(int32_t, int32_t, x);
    case AV_SAMPLE_FMT_S64:
        SPREAD(double, int64_t, (double)x * 0x1p-63);
    case AV_SAMPLE_FMT_FLT:
        SPREAD(float, float, x);
    default:
        SPREAD(double, double, x);
    }
#undef SPREAD
}

static gsig_status audio_read(reader *r, void *data, int64_t frames, int64_t *got)
{
    audio *a = r->state;
    const AVFrame *frame = a->decoder.frame;
    while (!a->ended && a->used == frame->nb_samples)
        TRY(next_frame(r));
    if (a->ended) {
        if (a->decoder.changed)
            return HOST_FAIL(GSIG_ERROR_UNSUPPORTED,
                             "%s: the format changes at %.3f s, from %d channel(s) at %.0f Hz to another",
                             r->input.name, (double)a->position / r->format.rate, r->format.channels, r->format.rate);
        if (a->decoder.damaged)
            host->warn(r, "damaged: %" PRId64 " packet(s) could not be decoded, and were left out", a->decoder.damaged);
        return GSIG_OK;
    }

    *got = MIN(frames, frame->nb_samples - a->used);
    const size_t planes = av_sample_fmt_is_planar(frame->format) ? (size_t)r->format.channels : 1;
    const size_t each = (size_t)r->format.channels / planes, size = (size_t)av_get_bytes_per_sample(frame->format);
    for (size_t p = 0; p < planes; p++)
        spread(a->sample_format, data, p, planes, frame->extended_data[p] + (size_t)a->used * each * size,
               (size_t)*got * each);
    a->used += (int)*got;
    a->position += *got;
    return GSIG_OK;
}

/* Whether the held packet is sure to decode to the codec's usual number of samples. Side data may trim it. */
static bool is_whole_packet(const decoder *d)
{
    return d->holding && !d->packet->side_data_elems &&
           !av_compare_ts(d->packet->duration, d->stream->time_base, d->codec->frame_size,
                          (AVRational){ 1, d->codec->sample_rate });
}

/* FFmpeg's own seeking goes by timestamps, which miss the sample. Counting packets without decoding them does not. */
static gsig_status audio_seek(reader *r, int64_t frame, int64_t *position)
{
    audio *a = r->state;
    decoder *d = &a->decoder;
    const enum AVCodecID id = d->codec->codec_id;
    const int64_t size = d->codec->frame_size, goal = frame - LEAD_PACKETS * size;
    const int64_t next = a->position + d->frame->nb_samples - a->used;
    if ((id != AV_CODEC_ID_MP3 && id != AV_CODEC_ID_AAC && id != AV_CODEC_ID_AC3) || a->ended || size < 1 ||
        next >= goal)
        return GSIG_OK;

    a->used = d->frame->nb_samples;
    for (a->position = next; a->position < goal; a->position += size) {
        TRY(decoder_hold_packet(d));
        if (!is_whole_packet(d))
            break;
        decoder_drop_packet(d);
    }
    a->skipped |= a->position > next;
    if (a->skipped)
        avcodec_flush_buffers(d->codec);
    *position = a->position;
    return GSIG_OK;
}

static void audio_close(reader *r)
{
    decoder_close(&((audio *)r->state)->decoder);
}

const reader_class audio_reader = { .open = audio_open, .read = audio_read, .seek = audio_seek, .close = audio_close };
