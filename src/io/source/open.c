/* Opening a source: choosing a reader, and checking what it found against the params. */
#include "core/format.h"
#include "io/formats.h"
#include "io/source/state.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#define SCRATCH_SIZE (1 << 17) /* bytes: within the L2 cache */

static void close_reader(gsig_source *s)
{
    if (s->reader.state && s->cls->close)
        s->cls->close(&s->reader);
    free(s->reader.state);
    s->reader.state = NULL;
    reader_forget(&s->reader);
}

gsig_status source_open_reader(gsig_source *s, const reader_class *cls)
{
    reader *r = &s->reader;
    close_reader(s);
    s->cls = cls;
    s->decoded = r->input.position = 0;
    r->format = GSIG_FORMAT();
    r->length_exact = r->uncompressed = r->flat = r->regridded = r->measured = false;
    r->promised = r->bits = r->file_channels = r->parts = r->tracks = 0;
    r->bit_rate = 0;
    r->start_time = r->center_frequency = NAN;
    r->groups_by = r->group = r->extension = r->channels_from = r->rate_from = r->frames_from = NULL;
    r->rate_fault = r->rate_advice = NULL;
    r->speakers = 0;
    r->signals = NULL;
    s->annotated = false;
    r->container[0] = 0;
    r->state = calloc(1, cls->state_size);
    TRY(r->state ? cls->open(r) : fail_memory());
    return r->container[0] ? source_pair_channels(s) : GSIG_OK;
}

static gsig_status choose_reader(gsig_source *s)
{
    input *in = &s->reader.input;
    for (probe_score score = PROBE_LIMIT;;) {
        const file_format *format;
        TRY(format_probe(in, &s->reader.params, &score, &format));
        if (!format)
            break;
        const gsig_status status = source_open_reader(s, format->reader);
        if (!status && s->reader.container[0]) {
            input_settle(in);
            return failure_save(&s->failure, GSIG_OK);
        }
        if (status && !s->failure.status)
            failure_save(&s->failure, status);
        if (status && !(status == GSIG_ERROR_DATA && format->reader->may_be_wrong))
            break;
    }
    return s->failure.status
               ? failure_raise(&s->failure)
               : FAIL(GSIG_ERROR_DATA, "%s: not a known format; for samples with no header, give `format`", in->name);
}

static gsig_status set_rate(gsig_source *s, const gsig_source_params *params)
{
    const double rate = params->rate == GSIG_AUTO ? s->reader.format.rate : params->rate;
    s->info.file_rate = fmax(s->reader.format.rate, 0);
    s->info.has_rate = rate != GSIG_UNKNOWN;
    s->format.rate = s->info.has_rate ? rate : 1;
    s->rate_from = message_phrase("`rate`", NULL);
    if (params->rate != GSIG_AUTO || !s->info.has_rate)
        s->info.rate_from = s->info.has_rate ? s->rate_from.text : "nowhere";
    if (!(s->format.rate > 0 && isfinite(s->format.rate)))
        return FAIL(GSIG_ERROR_DATA, "%s: %s gives a sample rate of %g; give the right one with `rate`",
                    s->reader.input.name, s->info.rate_from, rate);
    return params->rate_optional ? GSIG_OK : source_require_rate(s, "the job");
}

static gsig_status set_format(gsig_source *s, const gsig_source_params *params)
{
    const reader *r = &s->reader;
    const int channels = r->format.channels, most = s->cls->many_channels ? GSIG_MAX_CHANNELS : GSIG_MAX_FILE_CHANNELS;
    if (channels < 1 || channels > most)
        return FAIL(channels < 1 ? GSIG_ERROR_DATA : GSIG_ERROR_UNSUPPORTED, "%s: %d channels; the range is 1 to %d",
                    r->input.name, channels, most);

    s->format = r->format;
    s->channels_from = message_phrase(r->channels_from ? r->channels_from : "the header", NULL);
    s->info = (gsig_source_info){ .container = r->container,
                                  .encoding = r->encoding,
                                  .reader = s->cls->name,
                                  .seekable = !input_is_pipe(&r->input),
                                  .length_exact = r->length_exact,
                                  .uncompressed = r->uncompressed,
                                  .speakers = r->speakers,
                                  .measured = r->measured,
                                  .parts = MAX(r->parts, 1),
                                  .start_time = r->start_time,
                                  .center_frequency = r->center_frequency,
                                  .channels_from = s->channels_from.text,
                                  .rate_from = r->rate_from ? r->rate_from : "the header",
                                  .frames_from = r->frames_from    ? r->frames_from
                                                 : r->length_exact ? "the header and the file's size"
                                                                   : "decoding" };
    if (params->part >= s->info.parts)
        return FAIL(GSIG_ERROR_INVALID, "%s: there is no part %d; it has only %d", r->input.name, params->part,
                    s->info.parts);
    if (params->track >= MAX(r->tracks, 1))
        return FAIL(GSIG_ERROR_INVALID, "%s: the sound track asked for is not there; it has only %d", r->input.name,
                    MAX(r->tracks, 1));
    return set_rate(s, params);
}

static gsig_status refuse_unused(const gsig_source *s, const gsig_source_params *p)
{
    const bool table = s->cls->tabular;
    const struct {
        bool unused;
        const char *param, *use;
    } uses[] = {
        { p->time_column && !table, "`time_column`", "tables" },
        { p->time_unit && !table, "`time_unit`", "tables" },
        { p->delimiter && !table, "`delimiter`", "tables" },
        { p->decimal && !table, "`decimal`", "tables" },
        { p->skip_rows && !table, "`skip_rows`", "tables" },
        { p->uneven == GSIG_UNEVEN_REGRID && !table, "`uneven=regrid`", "tables" },
        { p->by && !table, "`by`", "tables" },
        { p->missing && !table, "`missing`", "tables" },
        { p->raw_channels != GSIG_AUTO && !s->cls->headerless, "`raw_channels`", "samples with no header" },
        { p->time_axis != GSIG_AUTO && !s->cls->holds_markers, "`time_axis`", "arrays" },
    };
    for (int i = 0; i < COUNT(uses) && p->strict; i++)
        if (uses[i].unused)
            return FAIL(GSIG_ERROR_INVALID, "%s: %s is for %s, not for %s", s->reader.input.name,
                        failure_phrase(uses[i].param), uses[i].use, s->reader.container);
    return GSIG_OK;
}

/* Completes the source, once its reader is open. */
static gsig_status prepare(gsig_source *s, const gsig_source_params *params)
{
    TRY(refuse_unused(s, params));
    TRY(set_format(s, params));
    const size_t frame_size = gsig_format_frame_size(&s->reader.format);
    s->scratch_frames = div_up(SCRATCH_SIZE, (int64_t)frame_size);
    s->scratch = malloc((size_t)s->scratch_frames * frame_size);
    return s->scratch ? source_find_channels(s) : fail_memory();
}

static gsig_status keep_params(gsig_source *s, const gsig_source_params *params)
{
    gsig_source_params *p = &s->reader.params;
    *p = *params;
    const char **texts[SOURCE_TEXTS] = { &p->path,      &p->format,  &p->columns, &p->time_column, &p->time_unit,
                                         &p->delimiter, &p->decimal, &p->by,      &p->missing,     &p->output };
    for (int i = 0; i < SOURCE_TEXTS; i++)
        if (*texts[i] && !(*texts[i] = s->texts[i] = strdup(*texts[i])))
            return fail_memory();
    return GSIG_OK;
}

static gsig_status open_source(gsig_source *s, const gsig_source_params *params)
{
    TRY(input_open(&s->reader.input, params->path));
    TRY(keep_params(s, params));
    s->reader.input.live.output = s->reader.params.output;
    TRY(choose_reader(s));
    return prepare(s, params);
}

/* For a source that has no file, and is told its format. */
static gsig_status take_format(gsig_source *s, const reader_class *cls, const char *name, const gsig_format *format)
{
    reader *r = &s->reader;
    *r = (reader){ .params = GSIG_SOURCE_PARAMS(), .uncompressed = true, .start_time = NAN, .center_frequency = NAN };
    s->cls = cls;
    TRY(input_open_name(&r->input, name));
    TRY(format_import(&r->format, format));
    s->stored = r->format;
    snprintf(r->container, sizeof(r->container), "%s", cls == &reader_memory ? "memory" : "callback");
    snprintf(r->encoding, sizeof(r->encoding), "%s", gsig_dtype_name(r->format.dtype));
    if (format_is_planar(&r->format))
        return FAIL(GSIG_ERROR_INVALID, "%s: a source is interleaved, not planar", name);
    return GSIG_OK;
}

static gsig_status open_memory(gsig_source *s, const void *data, const gsig_format *format)
{
    reader *r = &s->reader;
    TRY(take_format(s, &reader_memory, "memory", format));
    if (r->format.length == GSIG_UNKNOWN)
        return FAIL(GSIG_ERROR_INVALID, "the format of a source in memory must give its length");
    TRY(block_check_full(&GSIG_BLOCK(.data = (void *)data, .frames = r->format.length), &r->format));
    r->memory = data;
    r->length_exact = true;
    r->input.size = r->format.length * (int64_t)gsig_format_frame_size(&r->format);
    return prepare(s, &GSIG_SOURCE_PARAMS());
}

static gsig_status open_callback(gsig_source *s, const gsig_callback_source_params *p)
{
    TRY(take_format(s, &reader_callback, p->name, p->format));
    s->reader.callback = GSIG_CALLBACK_SOURCE_PARAMS(.read = p->read, .interrupt = p->interrupt, .user = p->user);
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

gsig_status gsig_source_from_callback(const gsig_callback_source_params *params, gsig_source **source)
{
    *source = NULL;
    gsig_callback_source_params p = GSIG_CALLBACK_SOURCE_PARAMS();
    TRY(params_import(&p, params, "gsig_callback_source_params"));
    if (!p.read || !p.name)
        return FAIL(GSIG_ERROR_INVALID, "a callback source needs a read function and a name");
    gsig_source *s = calloc(1, sizeof(*s));
    return s ? hand_over(s, open_callback(s, &p), source) : fail_memory();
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
    const char *wrong = p.part < 0                                   ? "`part` is negative"
                        : p.skip_rows < 0                            ? "`skip_rows` is negative"
                        : p.track < GSIG_AUTO                        ? "`track` is negative"
                        : p.time_axis < GSIG_AUTO || p.time_axis > 1 ? "`time_axis` is neither 0 nor 1"
                        : (unsigned)p.uneven > GSIG_UNEVEN_ACCEPT    ? "`uneven` is not a known policy"
                                                                     : NULL;
    if (wrong)
        return FAIL(GSIG_ERROR_INVALID, "%s: %s", p.path, failure_phrase(wrong));

    gsig_source *s = calloc(1, sizeof(*s));
    return s ? hand_over(s, open_source(s, &p), source) : fail_memory();
}

static gsig_status open_part(gsig_source *s, gsig_source *whole, int part)
{
    gsig_source_params params = whole->reader.params;
    params.part = part;
    params.rate_optional = !whole->info.has_rate;
    s->reader.whole = &whole->reader;
    s->reader.params = params;
    TRY(input_open_name(&s->reader.input, source_name(whole)));
    s->reader.input.size = whole->reader.input.size;
    TRY(source_open_reader(s, whole->cls));
    return prepare(s, &params);
}

gsig_status source_open_part(gsig_source *whole, int part, int layout, int64_t longest_gap, gsig_source **source)
{
    *source = NULL;
    gsig_source *s = calloc(1, sizeof(*s));
    if (!s)
        return fail_memory();
    s->reader.layout = (frame_layout)layout;
    s->reader.longest_gap = longest_gap;
    return hand_over(s, open_part(s, whole, part), source);
}

const struct writer_class *source_native_writer(const gsig_source *source)
{
    return source->reader.native_writer;
}

bool source_has_spans(const gsig_source *source)
{
    return source->reader.has_spans;
}

void gsig_source_close(gsig_source *source)
{
    if (!source)
        return;
    close_reader(source);
    input_close(&source->reader.input);
    for (int i = 0; i < MAX_WARNINGS; i++)
        free(source->reader.warnings[i]);
    for (int i = 0; i < SOURCE_TEXTS; i++)
        free(source->texts[i]);
    channels_free(source->channels, source->n_channels);
    free(source->picks);
    free(source->ahead);
    free(source->scratch);
    free(source);
}
