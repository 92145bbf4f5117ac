#include "io/ffmpeg/module/packets.h"

#include "io/ffmpeg/module/decode/ending.h"

#include <inttypes.h>

/* As in ffmpeg: a stream's clock has jumped if it goes this far back or ahead. */
#define JUMP_BACK  (AV_TIME_BASE / 10)
#define JUMP_AHEAD (10 * (int64_t)AV_TIME_BASE)

#define END_SLACK 0.1 /* seconds, besides two frames, by which a whole file may fall short of its duration */

static double seconds(int64_t time)
{
    return (double)time / AV_TIME_BASE;
}

gsig_status packets_open(packet_reader *r, demuxer *d, const AVStream *video, warning_list *warnings)
{
    *r = (packet_reader){ .demuxer = d, .warnings = warnings, .video = video, .n_streams = (int)d->file->nb_streams };
    r->expected = av_malloc_array(d->file->nb_streams, sizeof(*r->expected));
    if (!r->expected)
        return host_fail_memory();
    for (int i = 0; i < r->n_streams; i++)
        r->expected[i] = AV_NOPTS_VALUE;
    return GSIG_OK;
}

void packets_close(packet_reader *r)
{
    av_freep(&r->expected);
}

static int64_t furthest_expected(const packet_reader *r)
{
    int64_t time = AV_NOPTS_VALUE;
    for (int i = 0; i < r->n_streams; i++)
        time = MAX(time, r->expected[i]);
    return time;
}

/* Transport streams may be spliced, and their clocks then start again. A stream that only pauses, while another runs
 * on, has not jumped. */
static void close_jump(packet_reader *r, const AVStream *stream, AVPacket *packet)
{
    int64_t *expected = &r->expected[stream->index];
    if (packet->dts != AV_NOPTS_VALUE && (stream == r->video || stream->codecpar->codec_type == AVMEDIA_TYPE_AUDIO)) {
        const int64_t time = av_rescale_q(packet->dts, stream->time_base, AV_TIME_BASE_Q);
        const int64_t jump = *expected == AV_NOPTS_VALUE ? 0 : time + r->shift - *expected;
        if (jump < -JUMP_BACK - av_rescale_q(packet->duration, stream->time_base, AV_TIME_BASE_Q) ||
            (jump > JUMP_AHEAD && time + r->shift - furthest_expected(r) > JUMP_AHEAD)) {
            r->shift -= jump;
            host->note(r->warnings, "%s: its timestamps jump; the later ones were shifted to close the jump",
                       r->demuxer->input->name);
        }
        *expected = time + r->shift + av_rescale_q(packet->duration, stream->time_base, AV_TIME_BASE_Q);
    }
    const int64_t shift = av_rescale_q(r->shift, AV_TIME_BASE_Q, stream->time_base);
    packet->dts += packet->dts != AV_NOPTS_VALUE ? shift : 0;
    packet->pts += packet->pts != AV_NOPTS_VALUE ? shift : 0;
}

static void follow(packet_reader *r, AVPacket *packet)
{
    const AVFormatContext *file = r->demuxer->file;
    const AVStream *stream = file->streams[packet->stream_index];
    if (file->iformat->flags & AVFMT_TS_DISCONT)
        close_jump(r, stream, packet);
    const int64_t time = packet->pts != AV_NOPTS_VALUE ? packet->pts : packet->dts;
    if (time != AV_NOPTS_VALUE)
        r->end = MAX(r->end, av_rescale_q(av_sat_add64(time, packet->duration), stream->time_base, AV_TIME_BASE_Q));
    r->end_byte = packet->pos + packet->size;
    r->last_corrupt = packet->flags & AV_PKT_FLAG_CORRUPT;
    r->corrupt += r->last_corrupt;
}

static bool is_short_of_duration(const packet_reader *r)
{
    const AVFormatContext *file = r->demuxer->file;
    const double rate = av_q2d(r->video->avg_frame_rate), slack = END_SLACK + (rate > 0 ? 2 / rate : 1);
    return file->duration_estimation_method == AVFMT_DURATION_FROM_STREAM &&
           seconds(r->end) + slack < seconds(file->duration);
}

static bool is_short_of_index(const packet_reader *r)
{
    AVStream *video = r->demuxer->file->streams[r->video->index];
    const AVIndexEntry *last = avformat_index_get_entry(video, avformat_index_get_entries_count(video) - 1);
    const int64_t size = r->demuxer->input->size;
    return last && size != GSIG_UNKNOWN && last->pos + last->size > size;
}

/* Y4M has no length, and its demuxer drops a partial frame silently. */
static bool ends_inside_frame(const packet_reader *r)
{
    const AVFormatContext *file = r->demuxer->file;
    return !strcmp(file->iformat->name, "yuv4mpegpipe") && avio_tell(file->pb) > r->end_byte;
}

static gsig_status explain_end(const packet_reader *r, int error)
{
    const AVFormatContext *file = r->demuxer->file;
    const char *name = r->demuxer->input->name;
    const bool at_end = r->demuxer->io && avio_feof(file->pb);
    bool unfinished = false;
    if (at_end || !input_is_pipe(r->demuxer->input))
        TRY(ending_check(r->demuxer, &unfinished));
    if (r->demuxer->url.unopened)
        host->note(r->warnings, "%s: %" PRId64 " of its segments could not be fetched", name, r->demuxer->url.unopened);
    if (error == AVERROR(ETIMEDOUT))
        host->note(r->warnings,
                   "%s: timed out after %.3f s of video: nothing more came for %g s; `timeout` sets how long to wait",
                   name, seconds(r->end), seconds(r->demuxer->url.timeout));
    else if (error != AVERROR_EOF && !at_end && !unfinished)
        host->note(r->warnings, "%s: damaged: nothing can be read past %.3f s (FFmpeg: %s)", name, seconds(r->end),
                   av_err2str(error));
    else if (is_short_of_duration(r))
        host->note(r->warnings, "%s: truncated: the header declares %.3f s, but there are %.3f s", name,
                   seconds(file->duration), seconds(r->end));
    else if (unfinished || r->last_corrupt || is_short_of_index(r) || ends_inside_frame(r))
        host->note(r->warnings, "%s: truncated after %.3f s", name, seconds(r->end));
    else if (r->corrupt)
        host->note(r->warnings, "%s: damaged: %" PRId64 " packet(s) are incomplete", name, r->corrupt);
    return GSIG_OK;
}

gsig_status packets_read(packet_reader *r, AVPacket *packet, bool *ended)
{
    for (;;) {
        av_packet_unref(packet);
        const int error = demuxer_read(r->demuxer, packet);
        TRY(r->demuxer->status);
        TRY(host->check(r->demuxer->input));
        *ended = error < 0 && error != AVERROR(EAGAIN);
        if (*ended)
            return explain_end(r, error);
        if (error >= 0 && packet->stream_index < r->n_streams) {
            follow(r, packet);
            return GSIG_OK;
        }
    }
}
