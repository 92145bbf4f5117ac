#include "io/ffmpeg/module/decode/audio_metadata.h"

#include <libavutil/avstring.h>

#include <stdio.h>

static const char *entry_of(const AVDictionary *tags, const char *key)
{
    const AVDictionaryEntry *entry = av_dict_get(tags, key, NULL, 0);
    return entry ? entry->value : "";
}

/* Adds tags, but leaves out the keys that `before` has. Matroska's and Ogg's keys are in capitals. */
static gsig_status add_tags(reader *r, const AVDictionary *tags, const AVDictionary *before)
{
    for (const AVDictionaryEntry *e = NULL; (e = av_dict_get(tags, "", e, AV_DICT_IGNORE_SUFFIX));) {
        char key[256];
        snprintf(key, sizeof(key), "%s", e->key);
        for (char *c = strpbrk(key, "abcdefghijklmnopqrstuvwxyz") ? NULL : key; c && *c; c++)
            *c = (char)av_tolower(*c);
        if (!*entry_of(before, e->key))
            TRY(host->sound->tag(r, key, cursor_of(e->value)));
    }
    return GSIG_OK;
}

static gsig_status add_chapters(reader *r, const decoder *d)
{
    const double first = d->stream->start_time > 0 ? (double)d->stream->start_time * av_q2d(d->stream->time_base) : 0;
    for (unsigned i = 0; i < d->demuxer.file->nb_chapters; i++) {
        const AVChapter *c = d->demuxer.file->chapters[i];
        const double onset = MAX((double)c->start * av_q2d(c->time_base) - first, 0);
        const double end = (double)c->end * av_q2d(c->time_base) - first;
        TRY(host->sound->annotate(r, onset, MAX(end - onset, 0), entry_of(c->metadata, "title")));
    }
    return GSIG_OK;
}

static gsig_status add_pictures(reader *r, const AVFormatContext *file)
{
    enum { FRONT_COVER = 3 };
    for (unsigned i = 0; i < file->nb_streams; i++) {
        const AVStream *s = file->streams[i];
        const AVCodecDescriptor *codec = avcodec_descriptor_get(s->codecpar->codec_id);
        if (!(s->disposition & AV_DISPOSITION_ATTACHED_PIC) || !s->attached_pic.size || !codec || !codec->mime_types)
            continue;
        TRY(host->sound->picture(
            r, (picture){ .type = FRONT_COVER,
                          .mime = cursor_of(codec->mime_types[0]),
                          .description = cursor_of(entry_of(s->metadata, "title")),
                          .data = { .at = s->attached_pic.data, .left = (size_t)s->attached_pic.size } }));
    }
    return GSIG_OK;
}

static gsig_status explain_track(reader *r, const decoder *d)
{
    const char *title = entry_of(d->stream->metadata, "title"), *language = entry_of(d->stream->metadata, "language");
    const char *name = *title ? title : strcmp(language, "und") ? language : "";
    char choice[128];
    snprintf(choice, sizeof(choice), *name ? "%d of %d (%.80s)" : "%d of %d", d->track + 1, d->tracks, name);
    const bool asked = r->params.track != GSIG_AUTO;
    if (!asked)
        host->warn(r, "reading sound track %s; `track` chooses another", choice);
    return host->sound->decide(r, "sound track", choice, "%s",
                               asked                                             ? "it was asked for"
                               : d->stream->disposition & AV_DISPOSITION_DEFAULT ? "it is marked as the default"
                                                                                 : "it is the first");
}

gsig_status audio_read_metadata(reader *r, const decoder *d)
{
    const AVFormatContext *file = d->demuxer.file;
    r->tracks = d->tracks;
    if (d->tracks > 1)
        TRY(explain_track(r, d));

    /* The library's own parsers keep more than FFmpeg does, for the containers that they know. */
    TRY(host->sound->collect(r));
    if (!r->n_chunks && !r->n_annotations) {
        TRY(add_tags(r, file->metadata, NULL));
        TRY(add_tags(r, d->stream->metadata, file->metadata));
        TRY(add_chapters(r, d));
        TRY(add_pictures(r, file));
    }
    return host->sound->interpret(r, NULL);
}
