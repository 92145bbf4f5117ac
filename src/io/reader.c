#include "io/reader.h"

#include "core/params/text.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_LISTED 64 /* the most signals whose roles are recorded as decisions */

void reader_warn(reader *r, const char *format, ...)
{
    char cause[512], text[MESSAGE_SIZE];
    va_list args;
    va_start(args, format);
    message_vformat(cause, sizeof(cause), NULL, format, args);
    va_end(args);
    snprintf(text, sizeof(text), "%s: %s", r->input.name, cause);

    for (int i = 0; i < MAX_WARNINGS; i++) {
        if (!r->warnings[i])
            r->warnings[i] = strdup(text);
        if (!r->warnings[i] || !strcmp(r->warnings[i], text))
            return;
    }
}

void reader_warn_truncated(reader *r, int64_t declared, int64_t frames)
{
    reader_warn(r, "truncated: the header declares %" PRId64 " frames, but there are %" PRId64, declared, frames);
}

static const char no_text[] = "";

static void free_text(const char *text)
{
    if (text != no_text)
        free((char *)text);
}

gsig_status reader_list_channels(reader *r)
{
    if (r->channels)
        return GSIG_OK;
    if (!(r->channels = calloc((size_t)r->format.channels, sizeof(*r->channels))))
        return fail_memory();
    r->n_channels = r->format.channels;
    for (int c = 0; c < r->n_channels; c++)
        r->channels[c].info =
            (gsig_channel_info){ no_text, no_text, GSIG_ROLE_SIGNAL, "nothing marks it as an event, clock or label" };
    return GSIG_OK;
}

gsig_status reader_name_channel(reader *r, int channel, const char *name, const char *unit)
{
    TRY(reader_list_channels(r));
    gsig_channel_info *info = &r->channels[channel].info;
    free_text(info->name);
    free_text(info->unit);
    info->name = text_to_utf8(name, strlen(name));
    info->unit = text_to_utf8(unit, strlen(unit));
    return info->name && info->unit ? GSIG_OK : fail_memory();
}

void channel_set_role(reader_channel *channel, role_verdict verdict)
{
    channel->info.role = verdict.role;
    channel->info.reason = verdict.reason;
    channel->guessed = verdict.guessed;
    channel->rest = verdict.rest;
    channel->analog = verdict.analog;
}

void channels_free(reader_channel *channels, int count)
{
    for (int c = 0; c < count; c++) {
        free_text(channels[c].info.name);
        free_text(channels[c].info.unit);
    }
    free(channels);
}

gsig_status reader_tag(reader *r, const char *key, const char *value)
{
    if (!*value)
        return GSIG_OK;
    gsig_tag *more = grow(r->tags, r->n_tags, sizeof(*more));
    if (!more)
        return fail_memory();
    r->tags = more;
    gsig_tag *tag = &r->tags[r->n_tags++];
    *tag = (gsig_tag){ text_to_utf8(key, strlen(key)), text_copy_lines(value) };
    return tag->key && tag->value ? GSIG_OK : fail_memory();
}

gsig_status reader_annotate(reader *r, double onset, double duration, const char *text)
{
    if (r->n_annotations == MAX_ANNOTATIONS)
        return FAIL(GSIG_ERROR_UNSUPPORTED, "%s: more than %d annotations", r->input.name, MAX_ANNOTATIONS);
    gsig_annotation *more = grow(r->annotations, r->n_annotations, sizeof(*more));
    if (!more)
        return fail_memory();
    r->annotations = more;

    /* An annotation stays on its frame when the params give another rate. */
    const double scale = r->params.rate > 0 ? (r->format.rate > 0 ? r->format.rate : 1) / r->params.rate : 1;
    gsig_annotation *note = &r->annotations[r->n_annotations++];
    *note = (gsig_annotation){ onset * scale, duration * scale, text_copy_lines(text) };
    return note->text ? GSIG_OK : fail_memory();
}

gsig_status reader_attach(reader *r, chunk_kind kind, const char *id, const void *data, size_t size)
{
    reader_chunk *more = grow(r->chunks, r->n_chunks, sizeof(*more));
    if (!more)
        return fail_memory();
    r->chunks = more;
    reader_chunk chunk = { .kind = kind, .data = calloc(1, size + 1), .size = size };
    if (!chunk.data)
        return fail_memory();
    snprintf(chunk.id, sizeof(chunk.id), "%.4s", id);
    if (data)
        memcpy(chunk.data, data, size);
    r->chunks[r->n_chunks++] = chunk;
    return GSIG_OK;
}

gsig_status reader_decide(reader *r, const char *subject, const char *choice, const char *reason, ...)
{
    char why[MESSAGE_SIZE];
    va_list args;
    va_start(args, reason);
    message_vformat(why, sizeof(why), NULL, reason, args);
    va_end(args);

    gsig_decision *more = grow(r->decisions, r->n_decisions, sizeof(*more));
    if (!more)
        return fail_memory();
    r->decisions = more;
    gsig_decision *d = &r->decisions[r->n_decisions++];
    *d = (gsig_decision){ text_to_utf8(subject, strlen(subject)), text_to_utf8(choice, strlen(choice)),
                          text_to_utf8(why, strlen(why)) };
    return d->subject && d->choice && d->reason ? GSIG_OK : fail_memory();
}

gsig_status reader_decide_role(reader *r, int number, const gsig_channel_info *info)
{
    if (number > MOST_LISTED && info->role == GSIG_ROLE_SIGNAL)
        return GSIG_OK;
    char subject[96];
    snprintf(subject, sizeof(subject), *info->name ? "channel %d '%.60s'" : "channel %d", number, info->name);
    return reader_decide(r, subject, gsig_role_name(info->role), "%s", SPELL(info->reason));
}

void reader_forget(reader *r)
{
    channels_free(r->channels, r->n_channels);
    for (int i = 0; i < r->n_tags; i++) {
        free((char *)r->tags[i].key);
        free((char *)r->tags[i].value);
    }
    for (int i = 0; i < r->n_annotations; i++)
        free((char *)r->annotations[i].text);
    for (int i = 0; i < r->n_decisions; i++) {
        free((char *)r->decisions[i].subject);
        free((char *)r->decisions[i].choice);
        free((char *)r->decisions[i].reason);
    }
    for (int i = 0; i < r->n_chunks; i++)
        free(r->chunks[i].data);
    free(r->chunks);
    free(r->tags);
    free(r->annotations);
    free(r->decisions);
    r->channels = NULL;
    r->chunks = NULL;
    r->tags = NULL;
    r->annotations = NULL;
    r->decisions = NULL;
    r->n_tags = r->n_annotations = r->n_channels = r->n_decisions = r->n_chunks = 0;
}
