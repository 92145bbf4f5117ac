#include "io/ffmpeg/module/encode/routes.h"

#include <libavutil/avstring.h>

#define LIST_SIZE 512
#define LEAD_IN   0.05 /* seconds of sound that prime a decoder */

static void list_stream(char list[LIST_SIZE], const AVStream *stream)
{
    const AVCodecParameters *codec = stream->codecpar;
    const char *type = av_get_media_type_string(codec->codec_type);
    av_strlcatf(list, LIST_SIZE, "%s%d (%s%s%s)", *list ? ", " : "", stream->index,
                codec->codec_id ? avcodec_get_name(codec->codec_id) : "", codec->codec_id ? " " : "",
                type ? type : "unknown");
}

/* Whether a packet that an edit list hides is left out. Only another edit list could hide it again. */
static bool is_cut_off(const routes *r, const track *t, int64_t time)
{
    return !av_match_name(r->muxer->container->muxer, "mp4,mov") && (double)time * av_q2d(t->time_base) < -LEAD_IN;
}

/* FFmpeg 9 counts all that an edit list hides as padding. Players would skip sound in place of what is left out. */
static void shorten_padding(const routes *r, track *t, AVStream *from)
{
    int i = 0;
    const AVIndexEntry *entry = avformat_index_get_entry(from, 0);
    while (entry && entry->flags & AVINDEX_DISCARD_FRAME && is_cut_off(r, t, entry->timestamp))
        entry = avformat_index_get_entry(from, ++i);
    AVCodecParameters *codec = t->stream->codecpar;
    if (i && entry && codec->sample_rate > 0) {
        const int64_t start = av_rescale_q(entry->timestamp, t->time_base, (AVRational){ 1, codec->sample_rate });
        codec->initial_padding = start < 0 ? (int)-MAX(start, -(int64_t)codec->initial_padding) : 0;
    }
}

static bool is_sound(const AVStream *stream)
{
    return stream->codecpar->codec_type == AVMEDIA_TYPE_AUDIO && stream->codecpar->sample_rate;
}

/* The demuxer also gives a time code as a tag of the video, from which the muxer makes a new track. */
static bool is_remade_time_code(const routes *r, const AVStream *stream, const AVStream *video)
{
    return stream->codecpar->codec_tag == MKTAG('t', 'm', 'c', 'd') &&
           av_dict_get(video->metadata, "timecode", NULL, 0) && av_match_name(r->muxer->container->muxer, "mp4,mov");
}

/* Converts a stream that the container cannot hold as it is. The track gets no stream if conversion is impossible
 * too. */
static gsig_status convert(routes *r, const video_setup *setup, const demuxer *d, const AVStream *from)
{
    route *to = &r->all[from->index];
    gsig_status status = GSIG_ERROR_UNSUPPORTED;
    if (is_sound(from))
        status = sound_open(setup, d, from, r->muxer, &to->track, &to->sound);
    else if (from->codecpar->codec_type == AVMEDIA_TYPE_SUBTITLE)
        status = subtitles_open(d, from, r->muxer, &to->track, &to->subtitles);
    if (status && (status == GSIG_ERROR_MEMORY || to->track.stream))
        return status;
    if (!status && to->sound)
        host->note(setup->warnings, "%s: stream %d is encoded as %s, since .%s cannot hold %s", r->muxer->name,
                   from->index, avcodec_get_name(to->track.stream->codecpar->codec_id), r->muxer->container->extension,
                   avcodec_get_name(from->codecpar->codec_id));
    return GSIG_OK;
}

static gsig_status carry(routes *r, const video_setup *setup, const demuxer *d, AVStream *from)
{
    route *to = &r->all[from->index];
    if (is_sound(from) && setup->params->audio_chain)
        return sound_open(setup, d, from, r->muxer, &to->track, &to->sound);
    if (muxer_discards(r->muxer))
        return GSIG_OK;
    if (!muxer_holds(r->muxer, from->codecpar))
        return convert(r, setup, d, from);
    TRY(muxer_add_track(r->muxer, from, &to->track));
    TRY(track_copy_codec(&to->track, from));
    shorten_padding(r, &to->track, from);
    return GSIG_OK;
}

gsig_status routes_open(routes *r, const video_setup *setup, video_source *source, muxer *m)
{
    if (!(r->all = av_calloc((size_t)source->packets.n_streams, sizeof(*r->all))))
        return host_fail_memory();
    r->count = source->packets.n_streams;
    r->muxer = m;

    char unheld[LIST_SIZE] = "", others[LIST_SIZE] = "";
    bool has_sound = false;
    for (int i = 0; i < r->count; i++) {
        AVStream *from = source->demuxer.file->streams[i];
        const enum AVMediaType type = from->codecpar->codec_type;
        has_sound |= is_sound(from);
        if (from == source->stream) {
            TRY(muxer_add_track(m, from, &r->all[i].track));
        } else if (type == AVMEDIA_TYPE_AUDIO || type == AVMEDIA_TYPE_SUBTITLE || type == AVMEDIA_TYPE_ATTACHMENT) {
            TRY(carry(r, setup, &source->demuxer, from));
            source->wanted[i] = r->all[i].track.stream;
            if (!source->wanted[i])
                list_stream(unheld, from);
        } else if (!is_remade_time_code(r, from, source->stream)) {
            list_stream(others, from);
        }
    }
    if (*unheld && !muxer_discards(m))
        host->note(setup->warnings, "%s: left out, since .%s cannot hold them: stream(s) %s", m->name,
                   m->container->extension, unheld);
    if (*others && !muxer_discards(m))
        host->note(setup->warnings,
                   "%s: left out, since only one video stream is kept, and no data streams: stream(s) %s", m->name,
                   others);
    if (setup->params->audio_chain && !has_sound)
        host->note(setup->warnings, "%s: there is no sound to filter", source->name);
    return GSIG_OK;
}

void routes_close(routes *r)
{
    for (int i = 0; i < r->count; i++) {
        sound_close(r->all[i].sound);
        subtitles_close(r->all[i].subtitles);
    }
    av_free(r->all);
}

gsig_status routes_write(routes *r, AVPacket *packet)
{
    route *to = &r->all[packet->stream_index];
    if (to->sound)
        return sound_write(to->sound, packet);
    if (packet->flags & AV_PKT_FLAG_DISCARD && is_cut_off(r, &to->track, packet->pts))
        return GSIG_OK;
    return to->subtitles ? subtitles_write(to->subtitles, packet) : muxer_copy(r->muxer, &to->track, packet);
}

gsig_status routes_finish(routes *r)
{
    for (int i = 0; i < r->count; i++)
        if (r->all[i].sound && r->all[i].track.stream)
            TRY(sound_write(r->all[i].sound, NULL));
    return GSIG_OK;
}
