#include "pipeline/io/reader.h"

#include "core/text.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void reader_warn(reader *r, const char *format, ...)
{
    char cause[512], text[MESSAGE_SIZE];
    va_list args;
    va_start(args, format);
    vsnprintf(cause, sizeof(cause), format, args);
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

gsig_status reader_name_channel(reader *r, int channel, const char *name, const char *unit)
{
    if (!r->channels) {
        r->channels = calloc((size_t)r->format.channels, sizeof(*r->channels));
        if (!r->channels)
            return fail_memory();
        r->n_channels = r->format.channels;
    }
    gsig_channel_info *info = &r->channels[channel];
    *info = (gsig_channel_info){ text_to_utf8(name, strlen(name)), text_to_utf8(unit, strlen(unit)) };
    return info->name && info->unit ? GSIG_OK : fail_memory();
}

gsig_status reader_decide(reader *r, const char *subject, const char *choice, const char *reason, ...)
{
    char why[MESSAGE_SIZE];
    va_list args;
    va_start(args, reason);
    vsnprintf(why, sizeof(why), reason, args);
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

void reader_forget(reader *r)
{
    for (int i = 0; i < r->n_channels; i++) {
        free((char *)r->channels[i].name);
        free((char *)r->channels[i].unit);
    }
    for (int i = 0; i < r->n_decisions; i++) {
        free((char *)r->decisions[i].subject);
        free((char *)r->decisions[i].choice);
        free((char *)r->decisions[i].reason);
    }
    free(r->channels);
    free(r->decisions);
    r->channels = NULL;
    r->decisions = NULL;
    r->n_channels = r->n_decisions = 0;
}
