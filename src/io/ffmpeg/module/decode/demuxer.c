/* FFmpeg is never told a file's name and may open nothing itself, so no pattern or playlist leads it to another file.
 */
#include "io/ffmpeg/module/decode/demuxer.h"

#include <libavutil/avstring.h>

#define BUFFER_SIZE (1 << 16)
#define BAD_HEADER  "the header is damaged, incomplete or unsupported"

/* `data` is the `size` bytes before the input's position. */
static void keep_tail(demuxer *d, const uint8_t *data, size_t size)
{
    for (size_t left = MIN(size, DEMUXER_TAIL), count; left; left -= count) {
        const size_t at = ((size_t)d->input->position - left) % DEMUXER_TAIL;
        count = MIN(left, DEMUXER_TAIL - at);
        memcpy(d->tail + at, data + size - left, count);
    }
}

gsig_status demuxer_read_tail(const demuxer *d, uint8_t *tail)
{
    if (d->tail) {
        const size_t oldest = (size_t)d->input->position % DEMUXER_TAIL;
        memcpy(tail, d->tail + oldest, DEMUXER_TAIL - oldest);
        memcpy(tail + DEMUXER_TAIL - oldest, d->tail, oldest);
        return GSIG_OK;
    }
    const int64_t size = MIN(d->input->size, DEMUXER_TAIL);
    memset(tail, 0, (size_t)(DEMUXER_TAIL - size));
    return host->peek(d->input, d->input->size - size, tail + DEMUXER_TAIL - size, (size_t)size);
}

static int io_read(void *user, uint8_t *data, int size)
{
    demuxer *d = user;
    size_t got = 0;
    if (!d->status)
        d->status = host->read(d->input, data, (size_t)size, &got);
    if (!d->status && d->tail)
        keep_tail(d, data, got);
    return d->status ? AVERROR_EXIT : got ? (int)got : AVERROR_EOF;
}

static int64_t io_seek(void *user, int64_t offset, int whence)
{
    input *in = ((demuxer *)user)->input;
    return whence & AVSEEK_SIZE ? in->size : host->seek(in, offset, whence & ~AVSEEK_FORCE);
}

static int refuse_open(AVFormatContext *file, AVIOContext **io, const char *url, int flags, AVDictionary **options)
{
    (void)file, (void)io, (void)url, (void)flags, (void)options;
    return AVERROR(EPERM);
}

gsig_status demuxer_fail(const demuxer *d, int error, const char *what)
{
    TRY(d->status);
    return HOST_FAIL(error == AVERROR(ENOMEM) ? GSIG_ERROR_MEMORY : GSIG_ERROR_DATA, "%s: %s (FFmpeg: %s)",
                     d->input->name, what, av_err2str(error));
}

/* These formats may keep an index or tags after the samples, or their demuxers seek for other reasons. */
static bool needs_file(const uint8_t head[8])
{
    static const char *const signatures[] = { "caff", "wvpk", "MAC ", "TTA1", "tBaK", "MPCK", "DSD ", "GIF8" };
    for (int i = 0; i < COUNT(signatures); i++)
        if (!memcmp(head, signatures[i], 4))
            return true;
    return !memcmp(head + 4, "ftyp", 4);
}

static gsig_status open_io(demuxer *d, const uint8_t head[8])
{
    if (needs_file(head))
        TRY(host->spool(d->input));
    if (input_is_pipe(d->input) && !(d->tail = av_mallocz(DEMUXER_TAIL)))
        return host_fail_memory();

    uint8_t *buffer = av_malloc(BUFFER_SIZE);
    if (buffer)
        d->io = avio_alloc_context(buffer, BUFFER_SIZE, 0, d, io_read, NULL, input_is_pipe(d->input) ? NULL : io_seek);
    if (!d->io)
        av_free(buffer);
    return d->io ? GSIG_OK : host_fail_memory();
}

/* Leaves `format` NULL if the input is in no allowed format. */
static gsig_status probe(demuxer *d, const char *allowed, const AVInputFormat **format)
{
    uint8_t head[8];
    TRY(host->peek(d->input, 0, head, sizeof(head)));
    TRY(open_io(d, head));

    /* Noise often scores a little as MP3, and a very short MP3 scores no higher. */
    const int score = av_probe_input_buffer2(d->io, format, "", NULL, 0, 0);
    const int least = starts_like_mpeg(head) ? 1 : AVPROBE_SCORE_RETRY;
    if (score < least || av_match_list((*format)->name, allowed, ',') <= 0)
        *format = NULL;
    return d->status;
}

gsig_status demuxer_open(demuxer *d, input *in, const char *allowed)
{
    const AVInputFormat *format = NULL;
    d->input = in;
    TRY(probe(d, allowed, &format));
    if (!format)
        return GSIG_OK;

    d->file = avformat_alloc_context();
    if (!d->file || !(d->file->protocol_whitelist = av_strdup("none")))
        return host_fail_memory();
    d->file->pb = d->io;
    d->file->io_open = refuse_open;
    const int error = avformat_open_input(&d->file, "", format, NULL);
    return error < 0 ? demuxer_fail(d, error, BAD_HEADER) : d->status;
}

void demuxer_close(demuxer *d)
{
    url_begin_closing(d);
    avformat_close_input(&d->file);
    av_freep(&d->url.ca_file);
    if (d->io)
        av_freep(&d->io->buffer);
    avio_context_free(&d->io);
    av_freep(&d->tail);
}

gsig_status demuxer_analyse(demuxer *d)
{
    const int error = avformat_find_stream_info(d->file, NULL);
    const bool cut_short = d->url.ended || d->url.timed_out; /* the data that has arrived is still read */
    return error < 0 && !cut_short ? demuxer_fail(d, error, BAD_HEADER) : d->status;
}

int demuxer_read(demuxer *d, AVPacket *packet)
{
    return d->io ? av_read_frame(d->file, packet) : url_read(d, packet);
}

gsig_status demuxer_make_codec(const demuxer *d, const AVStream *stream, const AVCodec *codec, AVCodecContext **made)
{
    const enum AVCodecID id = stream->codecpar->codec_id;
    codec = codec ? codec : avcodec_find_decoder(id);
    if (!codec)
        return HOST_FAIL(GSIG_ERROR_UNSUPPORTED, "%s: there is no decoder for its encoding (%s)", d->input->name,
                         id ? avcodec_get_name(id) : "unknown");
    *made = avcodec_alloc_context3(codec);
    if (!*made || avcodec_parameters_to_context(*made, stream->codecpar) < 0)
        return host_fail_memory();
    (*made)->pkt_timebase = stream->time_base;
    return GSIG_OK;
}

gsig_status demuxer_open_codec(const demuxer *d, AVCodecContext *codec)
{
    const int error = avcodec_open2(codec, NULL, NULL);
    return error < 0 ? demuxer_fail(d, error, "its encoding's parameters are damaged or unsupported") : GSIG_OK;
}
