/* Reads the audio of any file that FFmpeg can open. */
#include "io/ffmpeg/module/decode/audio_metadata.h"
#include "io/ffmpeg/module/decode/ending.h"
#include "io/ffmpeg/module/decode/holes.h"

#include <libavutil/avstring.h>
#include <libavutil/parseutils.h>

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#define LEAD_PACKETS 64   /* packets decoded before a seek's target: MP3's bit reservoir can reach back about 30 */
#define LOSSY_SLACK  0.5  /* seconds by which priming and padding may leave a stream short of its declared length */
#define PRIMING      8192 /* a cap on that slack, in frames */
#define CLOCK_SLACK  0.01 /* seconds of slack for a container's coarse clock */
#define RATE_PACKETS 4096 /* packets averaged for a bit rate that no header gives */
#define PLACEHOLDER  2e9  /* bytes: from here up, a size in a pipe only means "long" */

typedef struct audio {
    decoder decoder;
    enum AVSampleFormat sample_format; /* packed */
    int used;                          /* samples of the decoder's frame that have been given out */
    int64_t position;
    hole_finder holes;
    int64_t missing;          /* frames of a hole that are still to be given, before the decoder's frame */
    int64_t damaged;          /* the decoder's count of damaged packets, as of its current frame */
    int64_t n_holes, lost;    /* holes so far, and the frames in them */
    int64_t first_hole;       /* the first frame of the first hole */
    uint8_t slot[N_SPEAKERS]; /* each channel's place in WAV's order */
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

static int count_media(const AVFormatContext *file)
{
    int count = 0;
    for (unsigned i = 0; i < file->nb_streams; i++)
        count += !(file->streams[i]->disposition & AV_DISPOSITION_ATTACHED_PIC);
    return count;
}

static bool is_lossy(const decoder *d)
{
    const AVCodecDescriptor *codec = d->codec->codec_descriptor;
    return !codec || codec->props & AV_CODEC_PROP_LOSSY;
}

/* Returns seconds. Matroska gives only the time at which a track ends, and that as a tag. */
static double find_duration(const decoder *d, bool *own)
{
    const double tick = av_q2d(d->stream->time_base);
    const AVDictionaryEntry *tag = av_dict_get(d->stream->metadata, "DURATION", NULL, 0);
    const bool matroska = !strncmp(d->demuxer.file->iformat->name, "matroska", 8);
    const double whole = (double)d->demuxer.file->duration / AV_TIME_BASE;
    int64_t end = 0;
    *own = d->stream->duration > 0 || (matroska && tag && av_parse_time(&end, tag->value, 1) >= 0);
    if (d->stream->duration > 0)
        return (double)d->stream->duration * tick;
    return (*own ? fmin((double)end / AV_TIME_BASE, whole) : whole) -
           (matroska ? (double)MAX(d->stream->start_time, 0) * tick : 0);
}

static void set_length(reader *r, const decoder *d)
{
    bool own;
    const double seconds = find_duration(d, &own);
    const double length = seconds * r->format.rate + 0.5, bytes = seconds * (double)d->stream->codecpar->bit_rate / 8;
    if (!(length >= 1 && length < 0x1p62) || (input_is_pipe(&r->input) && bytes >= PLACEHOLDER))
        return;
    r->format.length = (int64_t)length;

    const bool padded = is_lossy(d) || !strcmp(r->container, "CAF"); /* FFmpeg's CAF counts the last packet as full */
    const double slack = !strcmp(r->container, "FLAC") ? 0
                         : padded                      ? fmin(LOSSY_SLACK, PRIMING / r->format.rate)
                                                       : CLOCK_SLACK;
    if ((own || count_media(d->demuxer.file) == 1) &&
        d->demuxer.file->duration_estimation_method == AVFMT_DURATION_FROM_STREAM)
        r->promised = r->format.length - (int64_t)(slack * r->format.rate);
}

/* Since FFmpeg 7, a layout may be in an order of its own. */
static void set_speakers(reader *r, const AVChannelLayout *layout)
{
    audio *a = r->state;
    uint32_t bits[N_SPEAKERS] = { 0 }, mask = 0;
    for (int c = 0; c < MIN(layout->nb_channels, N_SPEAKERS); c++) {
        const enum AVChannel channel = av_channel_layout_channel_from_index(layout, (unsigned)c);
        mask |= bits[c] = channel >= 0 && (int)channel < N_SPEAKERS ? 1U << channel : 0;
        a->slot[c] = (uint8_t)c;
    }
    if (__builtin_popcount(mask) != layout->nb_channels)
        return;
    /* Mono and stereo get no mask, as from a plain WAV. */
    r->speakers = mask == AV_CH_LAYOUT_MONO || mask == AV_CH_LAYOUT_STEREO ? 0 : mask;
    for (int c = 0; c < layout->nb_channels; c++)
        a->slot[c] = (uint8_t)__builtin_popcount(mask & (bits[c] - 1));
}

/* Integers cannot mark a gap, so a file that has holes is read as floating point. */
static gsig_status probe_file(reader *r, const decoder *d)
{
    const AVFormatContext *file = d->demuxer.file;
    const bool integer = r->format.dtype == GSIG_INT16 || r->format.dtype == GSIG_INT32;
    const bool timed = av_match_list(file->iformat->name, "asf,flv,matroska,mov,mpeg,mpegts,nut,ogg", ',') > 0;
    const enum AVCodecID id = d->codec->codec_id;
    const bool perceptual =
        integer ? id == AV_CODEC_ID_MP1 || id == AV_CODEC_ID_MP2 : is_lossy(d) && id != AV_CODEC_ID_WAVPACK;
    r->bit_rate = perceptual ? (double)d->stream->codecpar->bit_rate : 0;
    if (input_is_pipe(&r->input) || !(integer ? timed : perceptual && r->bit_rate <= 0))
        return GSIG_OK;

    packet_stats found;
    TRY(packets_probe(d, r->format.rate, integer ? INT64_MAX : RATE_PACKETS, &found));
    if (perceptual && r->bit_rate <= 0)
        r->bit_rate = found.bit_rate;
    if (integer && found.has_holes) {
        r->format.dtype = r->format.dtype == GSIG_INT16 || (r->bits && r->bits <= 24) ? GSIG_FLOAT32 : GSIG_FLOAT64;
        r->bits = 0;
    }
    return GSIG_OK;
}

static gsig_status audio_open(reader *r)
{
    audio *a = r->state;
    decoder *d = &a->decoder;
    TRY(decoder_open(d, &r->input, r->params.track));
    if (!d->stream)
        return GSIG_OK;

    /* Only a decoded frame tells the truth: HE-AAC, for one, doubles the rate that its header gives. */
    TRY(decoder_next(d, &a->ended));
    if (a->ended && (d->damaged || d->codec->sample_rate < 1))
        return HOST_FAIL(GSIG_ERROR_DATA, "%s: damaged: none of its audio can be decoded", r->input.name);
    const AVChannelLayout *layout = a->ended ? &d->codec->ch_layout : &d->frame->ch_layout;
    a->sample_format = av_get_packed_sample_fmt(a->ended ? d->codec->sample_fmt : d->frame->format);
    r->format.dtype = dtype_of(a->sample_format);
    r->bits = d->codec->bits_per_raw_sample;
    r->format.channels = layout->nb_channels;
    r->format.rate = a->ended ? d->codec->sample_rate : d->frame->sample_rate;
    a->damaged = d->damaged;
    holes_step(&a->holes, d, d->frame->pts, d->frame->nb_samples, r->format.rate, false);

    const AVCodecDescriptor *codec = avcodec_descriptor_get(d->codec->codec_id);
    snprintf(r->encoding, sizeof(r->encoding), "%s",
             codec && codec->long_name ? codec->long_name : d->codec->codec->name);
    name_container(r, d->demuxer.file->iformat->name);
    set_length(r, d);
    TRY(host->sound->check_length(r));
    TRY(audio_read_metadata(r, d));
    set_speakers(r, layout);
    return probe_file(r, d);
}

static void find_hole(reader *r)
{
    audio *a = r->state;
    const decoder *d = &a->decoder;
    a->missing = holes_step(&a->holes, d, d->frame->pts, d->frame->nb_samples, r->format.rate, d->damaged > a->damaged);
    a->damaged = d->damaged;
    if ((double)a->missing > holes_longest(d) * r->format.rate) {
        host->warn(r, "its timestamps jump forward by %.0f s at %.3f s; the sound is read with no gap there",
                   (double)a->missing / r->format.rate, (double)a->position / r->format.rate);
        a->missing = 0;
    }
    a->first_hole = a->n_holes ? a->first_hole : a->position;
    a->n_holes += a->missing > 0;
    a->lost += a->missing;
}

static gsig_status next_frame(reader *r)
{
    audio *a = r->state;
    const AVFrame *frame = a->decoder.frame;
    a->used = 0;
    TRY(decoder_next(&a->decoder, &a->ended));
    if (a->ended)
        return GSIG_OK;

    const double seconds = (double)a->position / r->format.rate;
    if (frame->sample_rate != r->format.rate || frame->ch_layout.nb_channels != r->format.channels)
        return HOST_FAIL(GSIG_ERROR_UNSUPPORTED,
                         "%s: the format changes at %.3f s, from %d channel(s) at %.0f Hz to %d at %d Hz",
                         r->input.name, seconds, r->format.channels, r->format.rate, frame->ch_layout.nb_channels,
                         frame->sample_rate);
    if (av_get_packed_sample_fmt(frame->format) != a->sample_format)
        return HOST_FAIL(GSIG_ERROR_UNSUPPORTED, "%s: the sample type changes at %.3f s", r->input.name, seconds);
    find_hole(r);
    return GSIG_OK;
}

/* Copies `count` samples that lie `stride` apart to places `step` apart. */
static void spread(enum AVSampleFormat format, gsig_dtype dtype, void *to, size_t step, const void *from, size_t stride,
                   size_t count)
{
#define SPREAD(to_type, from_type, value)                                                                              \
    for (size_t i = 0; i < count; i++) {                                                                               \
        const from_type x = ((const from_type *)from)[i * stride];                                                     \
        ((to_type *)to)[i * step] = (to_type)(value);                                                                  \
    }                                                                                                                  \
    return
#define PAIR(format, dtype) ((format) << 8 | (dtype))

    switch (PAIR(format, dtype)) {
    case PAIR(AV_SAMPLE_FMT_U8, GSIG_INT16):
        SPREAD(int16_t, uint8_t, (x - 128) * 256);
    case PAIR(AV_SAMPLE_FMT_U8, GSIG_FLOAT32):
        SPREAD(float, uint8_t, (x - 128) * 0x1p-7);
    case PAIR(AV_SAMPLE_FMT_S16, GSIG_INT16):
        SPREAD(int16_t, int16_t, x);
    case PAIR(AV_SAMPLE_FMT_S16, GSIG_FLOAT32):
        SPREAD(float, int16_t, x * 0x1p-15);
    case PAIR(AV_SAMPLE_FMT_S32, GSIG_INT32):
        SPREAD(int32_t, int32_t, x);
    case PAIR(AV_SAMPLE_FMT_S32, GSIG_FLOAT32):
        SPREAD(float, int32_t, x * 0x1p-31);
    case PAIR(AV_SAMPLE_FMT_S32, GSIG_FLOAT64):
        SPREAD(double, int32_t, x * 0x1p-31);
    case PAIR(AV_SAMPLE_FMT_S64, GSIG_FLOAT64):
        SPREAD(double, int64_t, (double)x * 0x1p-63);
    case PAIR(AV_SAMPLE_FMT_FLT, GSIG_FLOAT32):
        SPREAD(float, float, x);
    default:
        SPREAD(double, double, x);
    }
#undef PAIR
#undef SPREAD
}

static size_t sample_size(gsig_dtype dtype)
{
    return dtype == GSIG_INT16 ? 2 : dtype == GSIG_FLOAT64 ? 8 : 4;
}

static void give_frames(const reader *r, char *data, size_t count)
{
    const audio *a = r->state;
    const AVFrame *frame = a->decoder.frame;
    const bool planar = av_sample_fmt_is_planar(frame->format);
    const size_t channels = (size_t)r->format.channels, stride = planar ? 1 : channels;
    const size_t size = (size_t)av_get_bytes_per_sample(frame->format), offset = (size_t)a->used * stride * size;
    for (size_t c = 0; c < channels; c++) {
        const size_t slot = channels <= N_SPEAKERS ? a->slot[c] : c;
        const uint8_t *from = (planar ? frame->extended_data[c] : frame->extended_data[0] + c * size) + offset;
        spread(a->sample_format, r->format.dtype, data + slot * sample_size(r->format.dtype), channels, from, stride,
               count);
    }
}

/* Fills a hole with NaN (bytes of 0xFF), or with zeros for integers. */
static void give_hole(const reader *r, void *data, size_t count)
{
    const gsig_dtype dtype = r->format.dtype;
    memset(data, dtype == GSIG_FLOAT32 || dtype == GSIG_FLOAT64 ? 0xFF : 0,
           count * (size_t)r->format.channels * sample_size(dtype));
}

static gsig_status report_end(reader *r)
{
    const audio *a = r->state;
    const bool floating = r->format.dtype == GSIG_FLOAT32 || r->format.dtype == GSIG_FLOAT64;
    if (a->decoder.changed)
        return HOST_FAIL(GSIG_ERROR_UNSUPPORTED,
                         "%s: the format changes at %.3f s, from %d channel(s) at %.0f Hz to another", r->input.name,
                         (double)a->position / r->format.rate, r->format.channels, r->format.rate);
    if (a->decoder.damaged)
        host->warn(r, "damaged: %" PRId64 " packet(s) could not be decoded", a->decoder.damaged);
    if (a->n_holes)
        host->warn(r, "%.3f s of sound are missing, in %" PRId64 " place(s) from %.3f s on, and were read as %s",
                   (double)a->lost / r->format.rate, a->n_holes, (double)a->first_hole / r->format.rate,
                   floating ? "a gap" : "silence");
    bool cut;
    TRY(ending_check(&a->decoder.demuxer, &cut));
    if (cut && a->position >= r->promised)
        host->warn(r, "truncated: the end of the stream is missing");
    return GSIG_OK;
}

static gsig_status audio_read(reader *r, void *data, int64_t frames, int64_t *got)
{
    audio *a = r->state;
    const AVFrame *frame = a->decoder.frame;
    while (!a->ended && !a->missing && a->used == frame->nb_samples)
        TRY(next_frame(r));
    if (a->ended)
        return report_end(r);

    if (a->missing) {
        *got = MIN(frames, a->missing);
        give_hole(r, data, (size_t)*got);
        a->missing -= *got;
    } else {
        *got = MIN(frames, frame->nb_samples - a->used);
        give_frames(r, data, (size_t)*got);
        a->used += (int)*got;
    }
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

/* FFmpeg's own seeking goes by timestamps, which are not sample-exact. Counting packets without decoding them is
 * exact. */
static gsig_status audio_seek(reader *r, int64_t frame, int64_t *position)
{
    audio *a = r->state;
    decoder *d = &a->decoder;
    const enum AVCodecID id = d->codec->codec_id;
    const int64_t size = d->codec->frame_size, goal = frame - LEAD_PACKETS * size;
    const int64_t next = a->position + a->missing + d->frame->nb_samples - a->used;
    if ((id != AV_CODEC_ID_MP3 && id != AV_CODEC_ID_AAC && id != AV_CODEC_ID_AC3) || a->ended || size < 1 ||
        next >= goal)
        return GSIG_OK;

    a->missing = 0;
    a->used = d->frame->nb_samples;
    for (a->position = next; a->position < goal; a->position += size) {
        TRY(decoder_hold_packet(d));
        hole_finder holes = a->holes;
        if (!is_whole_packet(d) || holes_step(&holes, d, d->packet->pts, size, r->format.rate, false))
            break;
        a->holes = holes;
        decoder_drop_packet(d);
    }
    if (a->position > next)
        avcodec_flush_buffers(d->codec);
    *position = a->position;
    return GSIG_OK;
}

static void audio_close(reader *r)
{
    decoder_close(&((audio *)r->state)->decoder);
}

const reader_class audio_reader = { .open = audio_open, .read = audio_read, .seek = audio_seek, .close = audio_close };
