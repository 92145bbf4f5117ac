/* FFmpeg is not told the output's name, and writes through gsig_output. */
#include "io/ffmpeg/module/encode/muxer.h"

#include "io/ffmpeg/module/hdr.h"
#include "io/ffmpeg/module/picture_tags.h"

#include <libavutil/avstring.h>
#include <libavutil/opt.h>

#include <stdio.h>

#define BUFFER_SIZE (1 << 20)
#define PROMPT_MS   INT64_C(500)

static int io_write(void *user, written_byte *data, int size) /* NOLINT(readability-non-const-parameter) */
{
    muxer *m = user;
    if (!m->status)
        m->status = host->write_at(m->output, m->position, data, (size_t)size);
    m->position += size;
    m->size = MAX(m->size, m->position);
    return m->status ? AVERROR_EXIT : size;
}

static int64_t io_seek(void *user, int64_t offset, int whence)
{
    muxer *m = user;
    if (whence & AVSEEK_SIZE)
        return m->size;
    whence &= ~AVSEEK_FORCE;
    return m->position = offset + (whence == SEEK_SET ? 0 : whence == SEEK_CUR ? m->position : m->size);
}

static gsig_status check(const muxer *m, int error, const char *what)
{
    TRY(m->status);
    if (error >= 0)
        return GSIG_OK;
    return HOST_FAIL_ERRNO(error == AVERROR(ENOMEM) ? GSIG_ERROR_MEMORY : GSIG_ERROR_IO, errno_of(error),
                           "%s: %s (FFmpeg: %s)", m->name, what, av_err2str(error));
}

static void remove_tags(AVDictionary **tags, const char *const *prefixes, int count)
{
    for (int i = 0; i < count; i++)
        for (const AVDictionaryEntry *tag; (tag = av_dict_get(*tags, prefixes[i], NULL, AV_DICT_IGNORE_SUFFIX));)
            if (av_dict_set(tags, tag->key, NULL, 0) < 0)
                return;
}

gsig_status muxer_add_track(muxer *m, const AVStream *from, track *t)
{
    t->stream = avformat_new_stream(m->file, NULL);
    if (!t->stream || av_dict_copy(&t->stream->metadata, from->metadata, 0) < 0)
        return host_fail_memory();
    t->stream->disposition = from->disposition;
    t->last_dts = AV_NOPTS_VALUE;
    return GSIG_OK;
}

gsig_status track_copy_codec(track *t, const AVStream *from)
{
    if (avcodec_parameters_copy(t->stream->codecpar, from->codecpar) < 0)
        return host_fail_memory();
    t->stream->codecpar->codec_tag = 0;
    t->time_base = t->stream->time_base = from->time_base;
    return GSIG_OK;
}

gsig_status track_set_encoder(track *t, const AVCodecContext *encoder)
{
    static const char *const stale[] = { "encoder",      "vendor_id", "BPS",        "DURATION",        "NUMBER_OF_",
                                         "_STATISTICS_", "rotate",    "alpha_mode", PICTURE_TAG_PREFIX };
    remove_tags(&t->stream->metadata, stale, COUNT(stale));
    t->time_base = t->stream->time_base = encoder->time_base;
    return avcodec_parameters_from_context(t->stream->codecpar, encoder) < 0 ? host_fail_memory() : GSIG_OK;
}

static gsig_status copy_tags(muxer *m, const AVFormatContext *from)
{
    static const char *const stale[] = { "encoder", "major_brand", "minor_version", "compatible_brands" };
    if (av_dict_copy(&m->file->metadata, from->metadata, 0) < 0)
        return host_fail_memory();
    remove_tags(&m->file->metadata, stale, COUNT(stale));

    /* MP4 has two forms of tag. A phone's own tags fit only the form that fewer players read. */
    if (av_dict_get(m->file->metadata, "com.", NULL, AV_DICT_IGNORE_SUFFIX))
        av_opt_set(m->file, "movflags", "+use_metadata_tags", AV_OPT_SEARCH_CHILDREN);
    return GSIG_OK;
}

static gsig_status copy_chapters(muxer *m, const AVFormatContext *from)
{
    if (from->nb_chapters && !(m->file->chapters = av_calloc(from->nb_chapters, sizeof(AVChapter *))))
        return host_fail_memory();
    for (unsigned i = 0; i < from->nb_chapters; i++) {
        AVChapter *chapter = av_memdup(from->chapters[i], sizeof(*chapter));
        if (!chapter)
            return host_fail_memory();
        chapter->metadata = NULL;
        m->file->chapters[m->file->nb_chapters++] = chapter;
        if (av_dict_copy(&chapter->metadata, from->chapters[i]->metadata, 0) < 0)
            return host_fail_memory();
    }
    return GSIG_OK;
}

/* So that a partial file can be played after a kill: MP4 is written in fragments, since its index would otherwise come
 * only at the end, and Matroska in short clusters. Each muxer has only its own options. */
static void write_in_fragments(muxer *m)
{
    m->file->flush_packets = 1;
    av_opt_set(m->file, "movflags", "+delay_moov+default_base_moof", AV_OPT_SEARCH_CHILDREN);
    av_opt_set_int(m->file, "frag_duration", 1000 * PROMPT_MS, AV_OPT_SEARCH_CHILDREN);
    av_opt_set_int(m->file, "cluster_time_limit", PROMPT_MS, AV_OPT_SEARCH_CHILDREN);
}

static gsig_status open_io(muxer *m, gsig_output *output)
{
    m->output = output;
    if (m->container->seeks)
        TRY(host->make_seekable(output));
    const bool seekable = host->is_seekable(output);
    m->file->flush_packets = !seekable; /* the far end of a pipe may be waiting */
    if (m->live && host->is_partial(output))
        write_in_fragments(m);

    uint8_t *buffer = av_malloc(BUFFER_SIZE);
    if (buffer)
        m->file->pb = avio_alloc_context(buffer, BUFFER_SIZE, 1, m, NULL, io_write, seekable ? io_seek : NULL);
    if (!m->file->pb)
        av_free(buffer);
    return m->file->pb ? GSIG_OK : host_fail_memory();
}

gsig_status muxer_start(muxer *m, gsig_output *output, const AVFormatContext *from)
{
    if (output)
        TRY(open_io(m, output));
    TRY(copy_tags(m, from));
    TRY(copy_chapters(m, from));
    return check(m, avformat_write_header(m->file, NULL), "its header cannot be written");
}

/* Muxers refuse times that do not rise, as damage or a coarser clock can make them. */
static void keep_order(track *t, AVPacket *packet)
{
    const int64_t step = t->stream->codecpar->codec_type != AVMEDIA_TYPE_SUBTITLE;
    if (packet->dts == AV_NOPTS_VALUE)
        packet->dts = packet->pts;
    if (t->last_dts != AV_NOPTS_VALUE)
        packet->dts = MAX(packet->dts, av_sat_add64(t->last_dts, step));
    else if (packet->dts == AV_NOPTS_VALUE)
        packet->dts = 0;
    packet->pts = MAX(packet->pts, packet->dts);
    t->last_dts = packet->dts;
}

/* Matroska's readers subtract Opus's delay from its times. Before FFmpeg 6, the muxer did not add the delay. */
static void add_codec_delay(const muxer *m, const AVStream *stream, AVPacket *packet)
{
    if (FFMPEG_6 || stream->codecpar->codec_id != AV_CODEC_ID_OPUS ||
        !av_match_name(m->container->muxer, "matroska,webm"))
        return;
    const int64_t delay = av_rescale_q(stream->codecpar->initial_padding, (AVRational){ 1, 48000 }, stream->time_base);
    packet->dts = av_sat_add64(packet->dts, delay);
    packet->pts = av_sat_add64(packet->pts, delay);
}

/* Returns FFmpeg's error. */
static int write_packet(muxer *m, track *t, AVPacket *packet)
{
    av_packet_rescale_ts(packet, t->time_base, t->stream->time_base);
    keep_order(t, packet);
    add_codec_delay(m, t->stream, packet);
    packet->stream_index = t->stream->index;
    packet->pos = -1;
    return av_interleaved_write_frame(m->file, packet);
}

gsig_status muxer_copy(muxer *m, track *t, AVPacket *packet)
{
    const int error = write_packet(m, t, packet);
    const bool damaged = error == AVERROR_INVALIDDATA || error == AVERROR_PATCHWELCOME;
    m->refused += damaged;
    return check(m, damaged ? 0 : error, "a packet cannot be copied");
}

static int64_t recall_duration(const track *t, int64_t time)
{
    for (int64_t i = t->frames - 1; i >= MAX(t->frames - TRACK_MEMORY, 0); i--)
        if (t->times[i % TRACK_MEMORY] == time)
            return t->durations[i % TRACK_MEMORY];
    return 0;
}

gsig_status muxer_encode(muxer *m, track *t, AVCodecContext *encoder, const AVFrame *frame)
{
    if (frame) {
        t->times[t->frames % TRACK_MEMORY] = frame->pts;
        t->durations[t->frames++ % TRACK_MEMORY] = FRAME_DURATION(frame);
    }
    int error = avcodec_send_frame(encoder, frame);
    while (error >= 0 && (error = avcodec_receive_packet(encoder, m->packet)) >= 0) {
        if (encoder->codec_type == AVMEDIA_TYPE_VIDEO)
            m->packet->duration = recall_duration(t, m->packet->pts);
        if (t->hdr)
            TRY(hdr_add_to_packet(t->hdr, encoder->codec_id, m->packet));
        TRY(check(m, write_packet(m, t, m->packet), "a packet cannot be written"));
    }
    if (error == AVERROR(EAGAIN) || error == AVERROR_EOF)
        return GSIG_OK;
    return HOST_FAIL(GSIG_ERROR_IO, "%s: the encoder %s failed (FFmpeg: %s)", m->name, encoder->codec->name,
                     av_err2str(error));
}

gsig_status muxer_finish(muxer *m)
{
    return check(m, av_write_trailer(m->file), "its end cannot be written");
}

void muxer_close(muxer *m)
{
    AVIOContext *io = m->file ? m->file->pb : NULL;
    avformat_free_context(m->file);
    if (io)
        av_freep(&io->buffer);
    avio_context_free(&io);
    av_packet_free(&m->packet);
    av_free(m->name);
}
