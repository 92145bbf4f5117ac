/* Decodes, filters and encodes a video's sound. The chain works on interleaved doubles. A converter on each side of it
 * changes only the samples' type, unless the input's rate or channels change on the way. The second also gathers the
 * encoder's frames. */
#include "io/ffmpeg/module/encode/sound.h"

#include <libavutil/avstring.h>
#include <libswresample/swresample.h>

#include <inttypes.h>
#include <math.h>

#define FREE_FRAME_SIZE 1024 /* for an encoder that takes any frame size */
#define DRAIN_FRAMES    4096
#define MAX_RATE        768000
#define MIN_GAP         0.05 /* seconds between two frames' timestamps that mean missing sound, not jitter */

struct sound {
    const char *name; /* the input's name */
    warning_list *warnings;
    muxer *muxer;
    track *track; /* NULL until the sound is added to the output: nothing is encoded without one */
    AVCodecContext *decoder, *encoder;
    gsig_context *cpu; /* the sound's own, so that its chain never delays a picture */
    gsig_stream *stream;
    SwrContext *before, *after;
    AVFrame *frame;
    int rate;                                      /* into the chain */
    int given_rate, given_channels, given_samples; /* what `before` was made for */
    void *buffer, *filtered;                       /* the chain's input and output */
    unsigned buffer_size, filtered_size;

    double expected;   /* the time of the next decoded frame, or NaN */
    int64_t next_time; /* the time of the next encoded frame */
    int64_t lost;
    bool floating;  /* the encoder must take floating point */
    bool resampled; /* for the encoder */
    bool clips;
};

static gsig_status fail_av(const sound *s, int error, const char *what)
{
    return HOST_FAIL(GSIG_ERROR_UNSUPPORTED, "%s: its sound %s (FFmpeg: %s)", s->name, what, av_err2str(error));
}

static gsig_status make_converter(const sound *s, SwrContext **converter, AVChannelLayout *layout,
                                  enum AVSampleFormat from, int from_rate, enum AVSampleFormat to, int to_rate)
{
    swr_free(converter);
    int error = swr_alloc_set_opts2(converter, &s->encoder->ch_layout, to, to_rate, layout, from, from_rate, 0, NULL);
    if (error >= 0)
        error = swr_init(*converter);
    return error < 0 ? fail_av(s, error, "cannot be converted") : GSIG_OK;
}

/* The codec's lowest rate that is at least `rate`, or else its highest. */
static int nearest_rate(const AVCodec *codec, int rate)
{
    int best = 0;
    for (const int *r = CODEC_SAMPLE_RATES(codec); r && *r; r++)
        if (best < rate ? *r > best : *r >= rate && *r < best)
            best = *r;
    return best ? best : rate;
}

static enum AVSampleFormat nearest_samples(const AVCodec *codec, enum AVSampleFormat own)
{
    const enum AVSampleFormat *list = CODEC_SAMPLE_FORMATS(codec);
    for (const enum AVSampleFormat *f = list; f && *f != AV_SAMPLE_FMT_NONE; f++)
        if (av_get_packed_sample_fmt(*f) == av_get_packed_sample_fmt(own))
            return *f;
    return list ? *list : own;
}

static bool is_integer(enum AVSampleFormat format)
{
    const enum AVSampleFormat packed = av_get_packed_sample_fmt(format);
    return packed != AV_SAMPLE_FMT_FLT && packed != AV_SAMPLE_FMT_DBL;
}

/* AAC, Opus and Vorbis put the one pair of surrounds of 5.0 and 5.1 at the back, where AC-3 and DTS say the side. */
static void rename_surrounds(AVChannelLayout *layout)
{
    if (layout->order == AV_CHANNEL_ORDER_NATIVE && (layout->u.mask & ~AV_CH_LOW_FREQUENCY) == AV_CH_LAYOUT_5POINT0)
        layout->u.mask = (layout->u.mask & AV_CH_LOW_FREQUENCY) | AV_CH_LAYOUT_5POINT0_BACK;
}

/* Returns FFmpeg's error. */
static int try_encoder(sound *s, enum AVCodecID id, int rate)
{
    const AVCodec *codec = avcodec_find_encoder(id);
    avcodec_free_context(&s->encoder);
    AVCodecContext *e = s->encoder = codec ? avcodec_alloc_context3(codec) : NULL;
    if (!e)
        return codec ? AVERROR(ENOMEM) : AVERROR_ENCODER_NOT_FOUND;
    if (s->decoder->ch_layout.order != AV_CHANNEL_ORDER_NATIVE)
        av_channel_layout_default(&e->ch_layout, s->decoder->ch_layout.nb_channels);
    else
        e->ch_layout = s->decoder->ch_layout;
    if (id == AV_CODEC_ID_AAC || id == AV_CODEC_ID_OPUS || id == AV_CODEC_ID_VORBIS)
        rename_surrounds(&e->ch_layout);
    e->sample_rate = nearest_rate(codec, rate);
    e->time_base = (AVRational){ 1, e->sample_rate };
    const bool own_samples = id == s->decoder->codec_id && !s->floating;
    e->sample_fmt = nearest_samples(codec, own_samples ? s->decoder->sample_fmt : AV_SAMPLE_FMT_FLT);
    if (s->floating && is_integer(e->sample_fmt))
        return MUXER_REFUSES;
    e->bits_per_raw_sample = own_samples ? s->decoder->bits_per_raw_sample : 0;
    if (id == s->decoder->codec_id && e->sample_rate == s->rate && s->decoder->bit_rate > 0)
        e->bit_rate = s->decoder->bit_rate;
    return muxer_open_encoder(s->muxer, e, NULL);
}

/* Opens an encoder for the input's own codec if possible, or else for the first fallback codec that the container
 * holds. */
static gsig_status open_encoder(sound *s, int rate)
{
    const enum AVCodecID pcm = s->decoder->bits_per_raw_sample > 24 ? AV_CODEC_ID_PCM_F64LE : AV_CODEC_ID_PCM_F32LE;
    const enum AVCodecID ids[] = { s->decoder->codec_id, pcm, AV_CODEC_ID_AAC, AV_CODEC_ID_OPUS, AV_CODEC_ID_VORBIS };
    for (int i = 0; i < COUNT(ids); i++) {
        if (i && ids[i] == pcm && !s->floating)
            continue;
        const int error = try_encoder(s, ids[i], rate);
        if (error >= 0 || error == AVERROR(ENOMEM))
            return error < 0 ? host_fail_memory() : GSIG_OK;
    }
    return HOST_FAIL(GSIG_ERROR_INVALID, "%s: there is no way to keep %d channel(s) of sound at %d Hz in .%s",
                     s->muxer->name, s->decoder->ch_layout.nb_channels, rate, s->muxer->container->extension);
}

/* Replaces any stream that there was, and gives the rate of its output. */
static gsig_status open_stream(sound *s, const char *chain, gsig_nan_policy nan, int *rate)
{
    const gsig_format in =
        GSIG_FORMAT(.dtype = GSIG_FLOAT64, .channels = s->decoder->ch_layout.nb_channels, .rate = s->rate);
    host->stream_destroy(s->stream);
    TRY(host->stream_create(s->cpu, &GSIG_STREAM_PARAMS(.chain = chain, .input = &in, .nan = (int)nan, .name = s->name),
                            &s->stream));
    const gsig_format *out = host->stream_output_format(s->stream);
    if (out->media != GSIG_MEDIA_SAMPLES || out->dtype != GSIG_FLOAT64)
        return HOST_FAIL(GSIG_ERROR_INVALID, "a video's sound is real samples, which '%s' does not give", chain);
    if (out->channels != in.channels)
        return HOST_FAIL(GSIG_ERROR_INVALID, "a video's sound keeps its %d channel(s), but '%s' gives %d", in.channels,
                         chain, out->channels);
    if (out->rate != floor(out->rate) || out->rate > MAX_RATE)
        return HOST_FAIL(GSIG_ERROR_INVALID, "a video's sound has a whole number of hertz up to %d, not %.12g",
                         MAX_RATE, out->rate);
    *rate = (int)out->rate;
    return GSIG_OK;
}

/* Opens the stream again if the encoder needs another rate, or cannot store a NaN, as only floating-point PCM can. */
static gsig_status fit_stream_to_encoder(sound *s, const char *chain, int rate)
{
    const AVCodecContext *e = s->encoder;
    const bool holds_nan = av_get_exact_bits_per_sample(e->codec_id) && !is_integer(e->sample_fmt);
    s->resampled = e->sample_rate != rate;
    if (holds_nan && !s->resampled)
        return GSIG_OK;
    char *whole = s->resampled ? av_asprintf("%s,resample=%d", chain, e->sample_rate) : av_strdup(chain);
    const gsig_status status =
        whole ? open_stream(s, whole, holds_nan ? GSIG_NAN_KEEP : GSIG_NAN_INTERP, &rate) : host_fail_memory();
    av_free(whole);
    return status;
}

/* Makes the decoder, the chain and the encoder. Close `*made` even if this fails. */
static gsig_status prepare(const video_setup *setup, const demuxer *d, const AVStream *from, muxer *m, bool floating,
                           sound **made)
{
    sound *s = *made = av_malloc(sizeof(*s));
    if (!s)
        return host_fail_memory();
    *s = (sound){
        .name = d->input->name, .warnings = setup->warnings, .muxer = m, .floating = floating, .expected = NAN
    };
    if (!(s->frame = av_frame_alloc()))
        return host_fail_memory();
    TRY(demuxer_make_codec(d, from, NULL, &s->decoder));
    TRY(demuxer_open_codec(d, s->decoder));

    int rate = s->rate = from->codecpar->sample_rate;
    const char *chain = setup->params->audio_chain ? setup->params->audio_chain : "copy";
    TRY(host->context_create(&GSIG_CONTEXT_PARAMS(.device = "cpu", .threads = 1), &s->cpu));
    TRY(open_stream(s, chain, GSIG_NAN_KEEP, &rate));
    TRY(open_encoder(s, rate));
    TRY(fit_stream_to_encoder(s, chain, rate));
    AVCodecContext *e = s->encoder;
    return make_converter(s, &s->after, &e->ch_layout, AV_SAMPLE_FMT_DBL, e->sample_rate, e->sample_fmt,
                          e->sample_rate);
}

static gsig_status filter_until_clipping(sound *s, demuxer *d, int index, AVPacket *packet)
{
    TRY(demuxer_analyse(d));
    for (unsigned i = 0; i < d->file->nb_streams; i++)
        d->file->streams[i]->discard = (int)i == index ? AVDISCARD_DEFAULT : AVDISCARD_ALL;
    int error = 0;
    while (!s->clips && (error = demuxer_read(d, packet)) >= 0) {
        if (packet->stream_index == index)
            TRY(sound_write(s, packet));
        av_packet_unref(packet);
    }
    TRY(d->status);
    return error == AVERROR(ENOMEM) ? host_fail_memory() : sound_write(s, NULL);
}

/* Sets `clips` by a pass over the stream with a demuxer of its own. That uses up the sound's decoder and chain. */
static gsig_status find_clipping(sound *s, input *in, int index)
{
    const int64_t position = in->position;
    demuxer second = { 0 };
    AVPacket *packet = av_packet_alloc();
    in->position = 0;
    gsig_status status = packet ? demuxer_open(&second, in, VIDEO_DEMUXERS) : host_fail_memory();
    if (!status && second.file)
        status = filter_until_clipping(s, &second, index, packet);
    demuxer_close(&second);
    av_packet_free(&packet);
    in->position = position;
    return status;
}

/* Replaces an encoder of integers if the chain's result would clip, or if the input cannot be read twice to find out.
 */
static gsig_status avoid_clipping(const video_setup *setup, const demuxer *d, const AVStream *from, sound **made)
{
    muxer *m = (*made)->muxer;
    const bool live = !d->io || input_is_pipe(d->input);
    if (!live)
        TRY(find_clipping(*made, d->input, from->index));
    const bool floating = live || (*made)->clips;
    sound_close(*made);
    TRY(prepare(setup, d, from, m, floating, made));
    if (floating)
        host->note(setup->warnings, "%s: stream %d is encoded as %s, since it %s clip as integers", m->name,
                   from->index, avcodec_get_name((*made)->encoder->codec_id), live ? "could" : "would");
    return GSIG_OK;
}

gsig_status sound_open(const video_setup *setup, const demuxer *d, const AVStream *from, muxer *m, track *t,
                       sound **made)
{
    const char *chain = setup->params->audio_chain;
    TRY(prepare(setup, d, from, m, false, made));
    const bool changed = (chain && strcmp(chain, "copy") != 0) || (*made)->resampled;
    if (changed && is_integer((*made)->encoder->sample_fmt) && !muxer_discards(m))
        TRY(avoid_clipping(setup, d, from, made));

    const AVCodecContext *e = (*made)->encoder;
    if ((*made)->resampled)
        host->note(setup->warnings, "%s: the sound was resampled to %d Hz for %s", m->name, e->sample_rate,
                   e->codec->name);
    (*made)->track = t;
    TRY(muxer_add_track(m, from, t));
    return track_set_encoder(t, e);
}

void sound_close(sound *s)
{
    if (!s)
        return;
    avcodec_free_context(&s->decoder);
    avcodec_free_context(&s->encoder);
    host->stream_destroy(s->stream);
    host->context_destroy(s->cpu);
    swr_free(&s->before);
    swr_free(&s->after);
    av_frame_free(&s->frame);
    av_free(s->buffer);
    av_free(s->filtered);
    av_free(s);
}

static gsig_status encode(sound *s, int frames)
{
    AVFrame *frame = s->frame;
    av_frame_unref(frame);
    frame->nb_samples = frames;
    frame->format = s->encoder->sample_fmt;
    frame->sample_rate = s->encoder->sample_rate;
    frame->pts = s->next_time;
    s->next_time += frames;
    if (av_channel_layout_copy(&frame->ch_layout, &s->encoder->ch_layout) < 0 || av_frame_get_buffer(frame, 0) < 0 ||
        swr_convert(s->after, frame->extended_data, frames, NULL, 0) < 0)
        return host_fail_memory();
    return muxer_encode(s->muxer, s->track, s->encoder, frame);
}

/* Encodes the chain's output; or, with no track yet, only looks for clipping in it. */
static gsig_status take_filtered(sound *s, const double *samples, int frames)
{
    if (!s->track) {
        for (int64_t i = 0; i < (int64_t)frames * s->encoder->ch_layout.nb_channels; i++)
            s->clips |= fabs(samples[i]) > 1;
        return GSIG_OK;
    }
    if (swr_convert(s->after, NULL, 0, (const uint8_t *[]){ (const uint8_t *)samples }, frames) < 0)
        return host_fail_memory();

    const int size = s->encoder->frame_size ? s->encoder->frame_size : FREE_FRAME_SIZE;
    while (swr_get_out_samples(s->after, 0) >= size)
        TRY(encode(s, size));
    return GSIG_OK;
}

/* An empty block with room for the output of that many frames. Its data is NULL if there is no memory. */
static gsig_block output_block(sound *s, int frames)
{
    const int64_t capacity = MAX(host->stream_max_output(s->stream, frames), DRAIN_FRAMES);
    av_fast_malloc(&s->filtered, &s->filtered_size,
                   (size_t)capacity * (size_t)s->encoder->ch_layout.nb_channels * sizeof(double));
    return GSIG_BLOCK(.data = s->filtered, .capacity = capacity);
}

static gsig_status filter(sound *s, int frames)
{
    gsig_block out = output_block(s, MAX(frames, 1));
    if (!out.data)
        return host_fail_memory();
    const gsig_block first = GSIG_BLOCK(.data = s->buffer, .frames = frames);
    for (const gsig_block *in = &first; in || host->stream_has_output(s->stream); in = NULL) {
        TRY(host->stream_push(s->stream, in, &out));
        TRY(take_filtered(s, out.data, (int)out.frames));
    }
    return GSIG_OK;
}

/* The output's clock counts samples, from the input's first time and across its gaps. */
static void follow_clock(sound *s, const AVFrame *frame)
{
    const int64_t stamp = frame->best_effort_timestamp;
    const double time = (double)stamp * av_q2d(s->decoder->pkt_timebase);
    if (stamp != AV_NOPTS_VALUE && (isnan(s->expected) || time - s->expected > MIN_GAP)) {
        s->next_time += llrint((time - (isnan(s->expected) ? 0 : s->expected)) * s->encoder->sample_rate);
        s->expected = time;
    }
    s->expected += (double)frame->nb_samples / frame->sample_rate;
}

static gsig_status take_frame(sound *s, AVFrame *frame)
{
    if (frame->sample_rate != s->given_rate || frame->ch_layout.nb_channels != s->given_channels ||
        frame->format != s->given_samples) {
        TRY(make_converter(s, &s->before, &frame->ch_layout, frame->format, frame->sample_rate, AV_SAMPLE_FMT_DBL,
                           s->rate));
        s->given_rate = frame->sample_rate;
        s->given_channels = frame->ch_layout.nb_channels;
        s->given_samples = frame->format;
    }
    follow_clock(s, frame);

    int frames = swr_get_out_samples(s->before, frame->nb_samples);
    av_fast_malloc(&s->buffer, &s->buffer_size,
                   (size_t)MAX(frames, 1) * (size_t)s->encoder->ch_layout.nb_channels * sizeof(double));
    if (!s->buffer)
        return host_fail_memory();
    frames = swr_convert(s->before, (uint8_t *[]){ s->buffer }, frames, (const uint8_t **)frame->extended_data,
                         frame->nb_samples);
    return frames < 0 ? fail_av(s, frames, "cannot be converted") : filter(s, frames);
}

static gsig_status finish(sound *s)
{
    gsig_block out = output_block(s, 1);
    do {
        TRY(out.data ? host->stream_drain(s->stream, &out) : host_fail_memory());
        TRY(take_filtered(s, out.data, (int)out.frames));
    } while (out.frames);
    if (!s->track)
        return GSIG_OK;
    const int rest = swr_get_out_samples(s->after, 0);
    if (rest > 0)
        TRY(encode(s, rest));
    const char *warning;
    for (int i = 0; (warning = host->stream_warning(s->stream, i)); i++)
        host->note(s->warnings, "%s", warning);
    if (s->lost)
        host->note(s->warnings, "%s: damaged: %" PRId64 " packet(s) of sound could not be decoded, and were left out",
                   s->name, s->lost);
    return muxer_encode(s->muxer, s->track, s->encoder, NULL);
}

gsig_status sound_write(sound *s, const AVPacket *packet)
{
    if (packet && !packet->size)
        return GSIG_OK;
    s->lost += avcodec_send_packet(s->decoder, packet) < 0;
    int error;
    while ((error = avcodec_receive_frame(s->decoder, s->frame)) >= 0)
        TRY(take_frame(s, s->frame));
    s->lost += error != AVERROR(EAGAIN) && error != AVERROR_EOF;
    return packet ? GSIG_OK : finish(s);
}
