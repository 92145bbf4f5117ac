/* Accessors for a source's format, metadata and warnings. */
#include "io/pcm.h"
#include "io/source/state.h"

#include <stdarg.h>
#include <stdio.h>

gsig_status source_require_rate(const gsig_source *s, const char *user)
{
    if (s->info.has_rate)
        return GSIG_OK;
    const reader *r = &s->reader;
    const char *advice = failure_phrase(r->rate_advice ? r->rate_advice : "; give `rate`");
    if (r->rate_fault && r->groups_by)
        return FAIL(GSIG_ERROR_INVALID, "%s: %s needs the sample rate, but in the rows whose %s is '%s', %s%s",
                    r->input.name, user, r->groups_by, r->group, r->rate_fault, advice);
    if (r->rate_fault)
        return FAIL(GSIG_ERROR_INVALID, "%s: %s needs the sample rate, but %s%s", r->input.name, user, r->rate_fault,
                    advice);
    return FAIL(GSIG_ERROR_INVALID, "%s: %s holds no sample rate, and %s needs one%s", r->input.name, r->container,
                user, advice);
}

const char *source_name(const gsig_source *s)
{
    return s->reader.input.name;
}

input *source_input(gsig_source *s)
{
    return &s->reader.input;
}

const char *source_path(const gsig_source *s)
{
    if (s->cls == &reader_memory || s->cls == &reader_callback)
        return NULL;
    return s->reader.input.standard ? "-" : source_name(s);
}

gsig_sample_type source_sample_type(const gsig_source *s)
{
    const bool narrow = s->stored.dtype == GSIG_INT32 && s->reader.bits && s->reader.bits <= 24;
    return narrow ? GSIG_SAMPLE_S24 : pcm_sample_type(s->stored.dtype);
}

int source_bits(const gsig_source *s)
{
    return s->reader.bits;
}

bool source_is_flat(const gsig_source *s)
{
    return s && s->reader.flat;
}

const char *source_extension(const gsig_source *s)
{
    return s->reader.extension;
}

reader *source_reader(gsig_source *s, const reader_class *cls)
{
    if (!s || s->cls != cls || s->stored.channels != s->reader.format.channels) /* pairs are read as I and Q */
        return NULL;
    return s->reader.params.channel == GSIG_AUTO || s->n_channels == 1 ? &s->reader : NULL;
}

source_frames source_all_channels(const gsig_source *s)
{
    source_frames all = { s->format, s->channels, s->picks, s->reader.speakers, s->reader.regridded };
    all.format.channels = s->n_channels;
    return all;
}

void source_read_unchosen(gsig_source *s)
{
    s->reader.reads_unchosen = true;
}

int64_t source_position(const gsig_source *s)
{
    return s->position;
}

const gsig_source_params *source_params(const gsig_source *s)
{
    return &s->reader.params;
}

const struct file_signal *source_signals(const gsig_source *s)
{
    return s->reader.signals;
}

void source_warn(gsig_source *s, const char *format, ...)
{
    char cause[MESSAGE_SIZE];
    va_list args;
    va_start(args, format);
    message_vformat(cause, sizeof(cause), NULL, format, args);
    va_end(args);
    if (s)
        reader_warn(s->reader.whole ? s->reader.whole : &s->reader, "%s", cause);
}

gsig_block source_memory(const gsig_source *s)
{
    return GSIG_BLOCK(.data = (void *)s->reader.memory, .frames = s->format.length);
}

void gsig_source_interrupt(gsig_source *source)
{
    const gsig_callback_source_params *callback = &source->reader.callback;
    input_interrupt(&source->reader.input);
    if (callback->interrupt)
        callback->interrupt(callback->user);
}

const gsig_format *gsig_source_format(const gsig_source *source)
{
    return &source->format;
}

const gsig_source_info *gsig_source_describe(const gsig_source *source)
{
    return &source->info;
}

const gsig_channel_info *gsig_source_channel(const gsig_source *source, int index)
{
    return index >= 0 && index < source->format.channels ? &source->channels[source->picks[index]].info : NULL;
}

const reader *source_whole_reader(const gsig_source *s)
{
    return s->reader.whole ? s->reader.whole : &s->reader;
}

const gsig_tag *gsig_source_tag(const gsig_source *source, int index)
{
    const reader *r = source_whole_reader(source);
    return index >= 0 && index < r->n_tags ? &r->tags[index] : NULL;
}

gsig_status source_annotate(gsig_source *s)
{
    const bool due = s->cls->annotate && !s->annotated && !s->reader.whole;
    s->annotated = true;
    return due ? s->cls->annotate(&s->reader) : GSIG_OK;
}

const char *source_groups_by(const gsig_source *s)
{
    return s->reader.groups_by;
}

const char *source_group(const gsig_source *s)
{
    return s->reader.group;
}

const gsig_annotation *gsig_source_annotation(const gsig_source *source, int index)
{
    if (source_annotate((gsig_source *)source))
        source_warn((gsig_source *)source, "some annotations could not be read: %s", gsig_last_error());
    const reader *r = source_whole_reader(source);
    return index >= 0 && index < r->n_annotations ? &r->annotations[index] : NULL;
}

const gsig_decision *gsig_source_decision(const gsig_source *source, int index)
{
    return index >= 0 && index < source->reader.n_decisions ? &source->reader.decisions[index] : NULL;
}

const char *gsig_source_warning(const gsig_source *source, int index)
{
    return index >= 0 && index < MAX_WARNINGS ? source->reader.warnings[index] : NULL;
}
