/* Sources: choosing a reader, and all that is the same for every format. */
#include "pipeline/source.h"

#include "core/format.h"
#include "pipeline/io/pcm.h"
#include "pipeline/io/reader.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SCRATCH_SIZE (1 << 17) /* bytes: within the L2 cache */
#define N_TEXTS      7         /* among the params */

struct gsig_source {
    reader reader;
    const reader_class *cls;
    char *texts[N_TEXTS];
    gsig_format format;
    gsig_source_info info;
    int64_t channel;
    int64_t position; /* of the caller's next frame */
    int64_t decoded;  /* of the reader's; the frames between are the last of `ahead` */
    bool ended;       /* the reader has no more */
    char *ahead;
    int64_t n_ahead;
    char *scratch;
    int64_t scratch_frames; /* of the reader's */

    /* A reader is not asked to go on after it has failed. */
    gsig_status failure;
    char message[MESSAGE_SIZE];
};

static gsig_status remember(gsig_source *s, gsig_status status)
{
    s->failure = status;
    if (status)
        memcpy(s->message, gsig_last_error(), strlen(gsig_last_error()) + 1);
    return status;
}

static void close_reader(gsig_source *s)
{
    if (s->reader.state && s->cls->close)
        s->cls->close(&s->reader);
    free(s->reader.state);
    s->reader.state = NULL;
    reader_forget(&s->reader);
}

static gsig_status open_reader(gsig_source *s, const reader_class *cls)
{
    reader *r = &s->reader;
    close_reader(s);
    s->cls = cls;
    s->decoded = r->input.position = 0;
    r->format = GSIG_FORMAT();
    r->length_exact = r->uncompressed = r->flat = r->measured = false;
    r->promised = r->bits = r->file_channels = r->parts = 0;
    r->start_time = r->center_frequency = NAN;
    r->extension = r->channels_from = r->rate_from = r->frames_from = r->rate_advice = NULL;
    r->speakers = 0;
    r->signals = NULL;
    r->container[0] = 0;
    r->state = calloc(1, cls->state_size);
    return r->state ? cls->open(r) : fail_memory();
}

static gsig_status choose_reader(gsig_source *s)
{
    input *in = &s->reader.input;
    size_t got;
    TRY(input_read(in, &(char){ 0 }, 1, &got));
    if (!got)
        return FAIL(GSIG_ERROR_DATA, "%s: the input is empty", in->name);

    for (const reader_class *const *each = reader_classes; *each; each++) {
        if (s->reader.params.format && !(*each)->headerless)
            continue;
        const gsig_status status = open_reader(s, *each);
        if (!status && s->reader.container[0]) {
            input_settle(in);
            return remember(s, GSIG_OK);
        }
        if (status && !s->failure)
            remember(s, status);
        if (status && !(status == GSIG_ERROR_DATA && (*each)->may_be_wrong))
            break;
    }
    return s->failure
               ? FAIL(s->failure, "%s", s->message)
               : FAIL(GSIG_ERROR_DATA, "%s: not a known format; for samples with no header, give --format", in->name);
}

gsig_status source_require_rate(const gsig_source *s, const char *user)
{
    if (s->info.has_rate)
        return GSIG_OK;
    if (s->reader.rate_advice)
        return FAIL(GSIG_ERROR_INVALID, "%s: %s needs the sample rate, but %s", s->reader.input.name, user,
                    s->reader.rate_advice);
    return FAIL(GSIG_ERROR_INVALID, "%s: %s holds no sample rate, and %s needs one; give the rate (--rate)",
                s->reader.input.name, s->reader.container, user);
}

static gsig_status set_rate(gsig_source *s, const gsig_source_params *params)
{
    const double rate = params->rate == GSIG_AUTO ? s->reader.format.rate : params->rate;
    s->info.file_rate = fmax(s->reader.format.rate, 0);
    s->info.has_rate = rate != GSIG_UNKNOWN;
    s->format.rate = s->info.has_rate ? rate : 1;
    if (params->rate != GSIG_AUTO || !s->info.has_rate)
        s->info.rate_from = s->info.has_rate ? "--rate" : "nowhere";
    if (!(s->format.rate > 0 && isfinite(s->format.rate)))
        return FAIL(GSIG_ERROR_DATA, "%s: %s gives a sample rate of %g; give the right one", s->reader.input.name,
                    s->info.rate_from, rate);
    return params->rate_optional ? GSIG_OK : source_require_rate(s, "the job");
}

static gsig_status set_format(gsig_source *s, const gsig_source_params *params)
{
    const reader *r = &s->reader;
    const int channels = r->format.channels, most = s->cls->many_channels ? GSIG_MAX_CHANNELS : GSIG_MAX_FILE_CHANNELS;
    if (channels < 1 || channels > most)
        return FAIL(channels < 1 ? GSIG_ERROR_DATA : GSIG_ERROR_UNSUPPORTED, "%s: %d channels; the range is 1 to %d",
                    r->input.name, channels, most);
    if (params->channel >= channels)
        return FAIL(GSIG_ERROR_INVALID, "%s: the channel asked for is not there; it has only %d", r->input.name,
                    channels);

    if (params->columns && !s->cls->selects)
        return FAIL(GSIG_ERROR_INVALID, "%s: --columns is for tables, EDF, miniSEED and NPZ, not for %s", r->input.name,
                    r->container);

    s->channel = params->channel;
    s->format = r->format;
    if (s->channel != GSIG_AUTO)
        s->format.channels = 1;
    s->info = (gsig_source_info){ .container = r->container,
                                  .encoding = r->encoding,
                                  .reader = s->cls->name,
                                  .channels = MAX(r->file_channels, channels),
                                  .seekable = !input_is_pipe(&r->input),
                                  .length_exact = r->length_exact,
                                  .uncompressed = r->uncompressed,
                                  .speakers = s->channel == GSIG_AUTO ? r->speakers : 0,
                                  .measured = r->measured,
                                  .parts = MAX(r->parts, 1),
                                  .start_time = r->start_time,
                                  .center_frequency = r->center_frequency,
                                  .channels_from = r->channels_from ? r->channels_from : "the header",
                                  .rate_from = r->rate_from ? r->rate_from : "the header",
                                  .frames_from = r->frames_from    ? r->frames_from
                                                 : r->length_exact ? "the header and the file's size"
                                                                   : "decoding" };
    if (params->part >= s->info.parts)
        return FAIL(GSIG_ERROR_INVALID, "%s: there is no part %d; it has only %d", r->input.name, params->part,
                    s->info.parts);
    return set_rate(s, params);
}

/* Once there is a reader. */
static gsig_status prepare(gsig_source *s, const gsig_source_params *params)
{
    TRY(set_format(s, params));
    const size_t frame_size = gsig_format_frame_size(&s->reader.format);
    s->scratch_frames = div_up(SCRATCH_SIZE, (int64_t)frame_size);
    s->scratch = malloc((size_t)s->scratch_frames * frame_size);
    return s->scratch ? GSIG_OK : fail_memory();
}

static gsig_status keep_params(gsig_source *s, const gsig_source_params *params)
{
    gsig_source_params *p = &s->reader.params;
    *p = *params;
    const char **texts[N_TEXTS] = { &p->path,      &p->format,    &p->columns, &p->time_column,
                                    &p->time_unit, &p->delimiter, &p->decimal };
    for (int i = 0; i < N_TEXTS; i++)
        if (*texts[i] && !(*texts[i] = s->texts[i] = strdup(*texts[i])))
            return fail_memory();
    return GSIG_OK;
}

static gsig_status open_source(gsig_source *s, const gsig_source_params *params)
{
    TRY(input_open(&s->reader.input, params->path));
    TRY(keep_params(s, params));
    TRY(choose_reader(s));
    return prepare(s, params);
}

static gsig_status open_memory(gsig_source *s, const void *data, const gsig_format *format)
{
    reader *r = &s->reader;
    *r = (reader){ .input = { .name = strdup("memory"), .fd = -1, .wake = -1 },
                   .memory = data,
                   .length_exact = true,
                   .uncompressed = true,
                   .container = "memory",
                   .start_time = NAN,
                   .center_frequency = NAN };
    s->cls = &reader_memory;
    TRY(r->input.name ? format_import(&r->format, format) : fail_memory());
    if (r->format.length == GSIG_UNKNOWN || (r->format.layout == GSIG_PLANAR && r->format.channels > 1))
        return FAIL(GSIG_ERROR_INVALID, "a source in memory is interleaved, and its format gives its length");
    TRY(block_check_full(&GSIG_BLOCK(.data = (void *)data, .frames = r->format.length), &r->format));
    r->input.size = r->format.length * (int64_t)gsig_format_frame_size(&r->format);
    snprintf(r->encoding, sizeof(r->encoding), "%s", gsig_dtype_name(r->format.dtype));
    return prepare(s, &GSIG_SOURCE_PARAMS());
}

static gsig_status hand_over(gsig_source *s, gsig_status status, gsig_source **source)
{
    if (status)
        gsig_source_close(s);
    else
        *source = s;
    return status;
}

gsig_status gsig_source_from_memory(const void *data, const gsig_format *format, gsig_source **source)
{
    *source = NULL;
    gsig_source *s = calloc(1, sizeof(*s));
    return s ? hand_over(s, open_memory(s, data, format), source) : fail_memory();
}

gsig_status gsig_source_open(const gsig_source_params *params, gsig_source **source)
{
    *source = NULL;
    gsig_source_params p = GSIG_SOURCE_PARAMS();
    TRY(params_import(&p, params, "gsig_source_params"));
    if (!p.path || !*p.path)
        return FAIL(GSIG_ERROR_INVALID, "the input has no name");
    if (p.rate != GSIG_AUTO && !(p.rate > 0 && isfinite(p.rate)))
        return FAIL(GSIG_ERROR_INVALID, "%s: the rate must be above 0, not %g", p.path, p.rate);
    if (p.channel < GSIG_AUTO)
        return FAIL(GSIG_ERROR_INVALID, "%s: there is no channel %" PRId64, p.path, p.channel);
    if (p.part < 0 || p.skip_rows < 0 || (unsigned)p.uneven > GSIG_UNEVEN_ACCEPT)
        return FAIL(GSIG_ERROR_INVALID, "%s: part, skip_rows or uneven is out of range", p.path);

    gsig_source *s = calloc(1, sizeof(*s));
    return s ? hand_over(s, open_source(s, &p), source) : fail_memory();
}

static gsig_status open_part(gsig_source *s, gsig_source *whole, int part)
{
    const gsig_source_params params = GSIG_SOURCE_PARAMS(.part = part);
    s->reader.whole = &whole->reader;
    s->reader.params = params;
    TRY(input_open_name(&s->reader.input, source_name(whole)));
    s->reader.input.size = whole->reader.input.size;
    TRY(open_reader(s, whole->cls));
    return prepare(s, &params);
}

gsig_status source_open_part(gsig_source *whole, int part, gsig_source **source)
{
    *source = NULL;
    gsig_source *s = calloc(1, sizeof(*s));
    return s ? hand_over(s, open_part(s, whole, part), source) : fail_memory();
}

void gsig_source_close(gsig_source *source)
{
    if (!source)
        return;
    close_reader(source);
    input_close(&source->reader.input);
    for (int i = 0; i < MAX_WARNINGS; i++)
        free(source->reader.warnings[i]);
    for (int i = 0; i < N_TEXTS; i++)
        free(source->texts[i]);
    free(source->ahead);
    free(source->scratch);
    free(source);
}

static gsig_status check_usable(const gsig_source *s)
{
    TRY(input_check(&s->reader.input));
    return s->failure ? FAIL(s->failure, "%s", s->message) : GSIG_OK;
}

static void reach_end(gsig_source *s)
{
    if (s->decoded < (s->info.length_exact ? s->format.length : s->reader.promised))
        reader_warn_truncated(&s->reader, s->format.length, s->decoded);
    s->ended = s->info.length_exact = true;
    s->format.length = s->decoded;
}

/* Copies of a constant size compile to plain moves. */
static inline void gather(char *to, const char *from, int64_t frames, size_t size, size_t stride)
{
    for (size_t i = 0; i < (size_t)frames; i++)
        memcpy(to + i * size, from + i * stride, size);
}

static void pick_channel(const gsig_source *s, char *to, int64_t frames)
{
    const size_t size = gsig_dtype_size(s->format.dtype), stride = gsig_format_frame_size(&s->reader.format);
    const char *from = s->scratch + (size_t)s->channel * size;
    if (size == 2)
        gather(to, from, frames, 2, stride);
    else if (size == 4)
        gather(to, from, frames, 4, stride);
    else
        gather(to, from, frames, size, stride);
}

/* Decodes `frames` frames, or fewer at the end, in the source's format. With no `data`, drops them. */
static gsig_status decode(gsig_source *s, char *data, int64_t frames)
{
    const bool direct = data && s->format.channels == s->reader.format.channels;
    const int64_t most = direct ? frames : s->scratch_frames;
    while (frames && !s->ended) {
        int64_t got = 0;
        TRY(remember(s, s->cls->read(&s->reader, direct ? data : s->scratch, MIN(frames, most), &got)));
        if (data && !direct)
            pick_channel(s, data, got);
        if (data)
            data += (size_t)got * gsig_format_frame_size(&s->format);
        s->decoded += got;
        frames -= got;
        if (!got)
            reach_end(s);
    }
    return GSIG_OK;
}

static void drop_ahead(gsig_source *s)
{
    free(s->ahead);
    s->ahead = NULL;
    s->n_ahead = 0;
}

gsig_status gsig_source_read(gsig_source *s, gsig_block *block)
{
    TRY(block_check_empty(block, &s->format));
    block->frames = 0;
    block->time = (double)s->position / s->format.rate;
    TRY(check_usable(s));

    const size_t size = gsig_format_frame_size(&s->format);
    const int64_t waiting = s->decoded - s->position, held = MIN(waiting, block->capacity);
    if (held)
        memcpy(block->data, s->ahead + (size_t)(s->n_ahead - waiting) * size, (size_t)held * size);
    if (held < block->capacity) {
        drop_ahead(s);
        TRY(decode(s, (char *)block->data + (size_t)held * size, block->capacity - held));
    }
    block->frames = MIN(s->decoded - s->position, block->capacity);
    s->position += block->frames;
    return GSIG_OK;
}

gsig_status gsig_source_look_ahead(gsig_source *s, size_t bytes)
{
    TRY(check_usable(s));
    const size_t size = gsig_format_frame_size(&s->format);
    const int64_t wanted = (int64_t)(bytes / size);
    while (!s->info.length_exact && s->decoded - s->position < wanted) {
        const int64_t step = MAX(s->n_ahead, s->scratch_frames);
        const int64_t frames = MIN(step, wanted - (s->decoded - s->position)), before = s->decoded;
        char *ahead = realloc(s->ahead, (size_t)(s->n_ahead + frames) * size);
        if (!ahead)
            return fail_memory();
        s->ahead = ahead;
        TRY(decode(s, ahead + (size_t)s->n_ahead * size, frames));
        s->n_ahead += s->decoded - before;
    }
    return GSIG_OK;
}

static gsig_status start_again(gsig_source *s)
{
    const gsig_format *format = &s->reader.format, before = *format;
    TRY(open_reader(s, s->cls));
    if (!s->reader.container[0] || format->dtype != before.dtype || format->channels != before.channels)
        return fail_changed(s->reader.input.name);
    return GSIG_OK;
}

static gsig_status seek_reader(gsig_source *s, int64_t frame)
{
    return s->cls->seek ? s->cls->seek(&s->reader, frame, &s->decoded) : GSIG_OK;
}

static gsig_status move_reader(gsig_source *s, int64_t frame)
{
    s->ended = false;
    TRY(seek_reader(s, frame));
    if (s->decoded > frame) {
        TRY(start_again(s));
        TRY(seek_reader(s, frame));
    }
    return decode(s, NULL, frame - s->decoded);
}

gsig_status gsig_source_seek(gsig_source *s, int64_t frame)
{
    TRY(check_usable(s));
    if (frame < 0)
        return FAIL(GSIG_ERROR_INVALID, "%s: cannot seek to frame %" PRId64, s->reader.input.name, frame);
    if (s->info.length_exact)
        frame = MIN(frame, s->format.length);
    if (frame < s->position && !s->info.seekable)
        return FAIL(GSIG_ERROR_UNSUPPORTED, "%s: a pipe cannot go back from frame %" PRId64 " to %" PRId64,
                    s->reader.input.name, s->position, frame);

    if (frame < s->decoded - s->n_ahead || frame > s->decoded) {
        drop_ahead(s);
        TRY(remember(s, move_reader(s, frame)));
    }
    s->position = MIN(frame, s->decoded);
    return GSIG_OK;
}

const char *source_name(const gsig_source *s)
{
    return s->reader.input.name;
}

const char *source_path(const gsig_source *s)
{
    return s->cls == &reader_memory ? NULL : s->reader.input.standard ? "-" : source_name(s);
}

gsig_sample_type source_sample_type(const gsig_source *s)
{
    const bool narrow = s->format.dtype == GSIG_INT32 && s->reader.bits && s->reader.bits <= 24;
    return narrow ? GSIG_SAMPLE_S24 : pcm_sample_type(s->format.dtype);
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
    return s && s->cls == cls && s->format.channels == s->reader.format.channels ? &s->reader : NULL;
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
    vsnprintf(cause, sizeof(cause), format, args);
    va_end(args);
    if (s)
        reader_warn(s->reader.whole ? s->reader.whole : &s->reader, "%s", cause);
}

gsig_block source_memory(const gsig_source *s)
{
    return GSIG_BLOCK(.data = (void *)s->reader.memory, .frames = s->format.length);
}

gsig_status source_lend(gsig_source *s, gsig_block *block)
{
    const int64_t first = s->position;
    TRY(gsig_source_seek(s, first + block->capacity));
    block->data = (char *)s->reader.memory + (size_t)first * gsig_format_frame_size(&s->format);
    block->frames = s->position - first;
    block->time = (double)first / s->format.rate;
    return GSIG_OK;
}

void gsig_source_interrupt(gsig_source *source)
{
    input_interrupt(&source->reader.input);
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
    static const gsig_channel_info nameless = { "", "" };
    if (index < 0 || index >= source->format.channels)
        return NULL;
    const int64_t channel = source->channel == GSIG_AUTO ? index : source->channel;
    const reader *r = &source->reader;
    return channel < r->n_channels && r->channels[channel].name ? &r->channels[channel] : &nameless;
}

const gsig_decision *gsig_source_decision(const gsig_source *source, int index)
{
    return index >= 0 && index < source->reader.n_decisions ? &source->reader.decisions[index] : NULL;
}

const char *gsig_source_warning(const gsig_source *source, int index)
{
    return index >= 0 && index < MAX_WARNINGS ? source->reader.warnings[index] : NULL;
}
