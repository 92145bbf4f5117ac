/* Reads miniSEED 2. Each channel has a cursor that walks its own records, and decodes one at a time. */
#include "io/formats.h"
#include "io/mseed/index.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define VERSION_3 "MS\3"    /* miniSEED 3's signature */
#define MAX_SLICE (1 << 14) /* frames of one channel at a time */
#define MAX_NOISE (1 << 16) /* the most bytes of noise records before the first data record */

/* Samples are numbered as in the trace. */
typedef struct cursor {
    const mseed_trace *trace;
    const mseed_segment *segment;
    const mseed_run *run;
    int64_t offset;     /* where to look for the run's next record */
    int64_t first, end; /* the samples that `values` holds; `end` is also the next record's first sample */
    double *values;
    int capacity;
} cursor;

typedef struct mseed_reader {
    mseed_file file; /* unused by a further part */
    cursor *cursors;
    int n_cursors;
    int64_t position;
} mseed_reader;

mseed_file *mseed_file_of(const reader *r)
{
    return &((mseed_reader *)(r->whole ? r->whole : r)->state)->file;
}

static void enter_run(cursor *c, const mseed_run *run)
{
    c->run = run;
    c->offset = run->offset;
    c->first = c->end = run->first;
}

static void rewind_cursor(cursor *c)
{
    c->segment = c->trace->segments;
    enter_run(c, c->trace->runs);
}

/* Noise records are blank but for their numbers, so only the record after them tells the format. */
static gsig_status detect_after_noise(input *in, bool *found)
{
    uint8_t bytes[MSEED_MIN_SIZE];
    for (int offset = MSEED_MIN_SIZE; offset <= MAX_NOISE; offset += MSEED_MIN_SIZE) {
        TRY(input_peek(in, offset, bytes, sizeof(bytes)));
        *found = mseed_has_signature(bytes);
        if (*found || (bytes[0] != ' ' && !mseed_control_type(bytes)))
            break;
    }
    return GSIG_OK;
}

static gsig_status detect_second_record(input *in, bool *found)
{
    uint8_t bytes[MSEED_MIN_SIZE];
    for (int size = 256; size <= 8192 && size < in->size && !*found; size *= 2) {
        mseed_record record;
        TRY(input_peek(in, size, bytes, sizeof(bytes)));
        *found = mseed_parse(bytes, sizeof(bytes), &record) && record.size == size;
    }
    return GSIG_OK;
}

/* A file whose first record is damaged is known by its second. */
probe_score mseed_probe(probe_data *p)
{
    const char control = mseed_control_type(p->head);
    const bool volume =
        control == 'V' && isdigit(p->head[10]) && isdigit(p->head[14]); /* a blockette's type and size */
    bool found = volume || mseed_has_signature(p->head) || !memcmp(p->head, VERSION_3, strlen(VERSION_3));
    if (control == ' ')
        p->status = detect_after_noise(p->input, &found);
    if (!p->status)
        p->status = detect_second_record(p->input, &found);
    return found ? PROBE_HEADER : PROBE_NO;
}

static gsig_status open_file(reader *r, mseed_file *f)
{
    char head[sizeof(VERSION_3) - 1];
    TRY(input_peek(&r->input, 0, head, sizeof(head)));
    if (!memcmp(head, VERSION_3, sizeof(head)))
        return FAIL(GSIG_ERROR_UNSUPPORTED, "%s: this is miniSEED 3; only miniSEED 2 is read", r->input.name);
    TRY(input_spool(&r->input));
    TRY(mseed_index(r, f));
    for (const mseed_trace *t = f->traces; t < f->traces + f->n_traces; t++)
        if (t->n_segments > 1 || t->drifts || t->lead[FRAMES_ON_GRID] ||
            t->frames[FRAMES_ON_GRID] != f->traces->frames[FRAMES_ON_GRID])
            r->native_writer = &writer_mseed;
    if (!f->n_notes)
        return GSIG_OK;
    return reader_decide(r, "records of text or events", "not a signal",
                         "there are %" PRId64 ", and only miniSEED output keeps them", f->n_notes);
}

static gsig_status place_cursors(reader *r, const mseed_file *f)
{
    mseed_reader *m = r->state;
    m->cursors = calloc((size_t)r->format.channels, sizeof(*m->cursors));
    if (!m->cursors)
        return fail_memory();
    int64_t shortest = INT64_MAX;
    r->format.length = 0;
    for (const mseed_trace *t = f->traces; t < f->traces + f->n_traces; t++) {
        if (r->signals[t - f->traces].part != r->params.part)
            continue;
        cursor *c = &m->cursors[m->n_cursors++];
        c->trace = t;
        rewind_cursor(c);
        shortest = MIN(shortest, t->frames[r->layout]);
        r->format.length = MAX(r->format.length, t->lead[r->layout] + t->frames[r->layout]);
        if (t->drifts)
            r->rate_from = "the records' times, which drift from the rate that they state";
        if (!t->lead[r->layout] && isnan(r->start_time)) {
            r->start_time = (double)t->runs->head.start / 1e6;
            snprintf(r->encoding, sizeof(r->encoding), "%s", mseed_encoding_name(t->runs->head.encoding));
        }
    }
    r->has_spans = shortest < r->format.length;
    if (!r->has_spans)
        return GSIG_OK;
    return reader_decide(r, "span", "from the earliest start to the latest end",
                         "the traces start or end at different times, and are NaN outside their own");
}

static gsig_status mseed_open(reader *r)
{
    mseed_file *f = mseed_file_of(r);
    if (!r->whole)
        TRY(open_file(r, f));
    if (r->whole && r->layout != FRAMES_ON_GRID && !r->params.part)
        TRY(mseed_lay_out(r, f));
    TRY(signals_present(r, f->signals[r->layout], f->n_traces));
    snprintf(r->container, sizeof(r->container), "miniSEED");
    r->extension = "mseed";
    r->channels_from = r->rate_from = r->frames_from = "the records' headers";
    return place_cursors(r, f);
}

/* Takes the run's next record, and decodes it unless it ends before `sample`. */
static gsig_status advance(reader *r, cursor *c, int64_t sample)
{
    mseed_record record;
    const uint8_t *bytes;
    TRY(mseed_next_in_run(mseed_file_of(r), c->run, &c->offset, &record, &bytes));
    c->offset += record.size;
    c->first = c->end;
    c->end += record.samples;
    if (c->end <= sample)
        return GSIG_OK;
    if (record.samples > c->capacity) {
        free(c->values);
        c->capacity = record.samples;
        if (!(c->values = malloc((size_t)c->capacity * sizeof(double))))
            return fail_memory();
    }
    const gsig_status status = mseed_decode(bytes, &record, c->values);
    if (status != GSIG_ERROR_DATA)
        return status;
    for (int i = 0; i < record.samples; i++)
        c->values[i] = NAN;
    reader_warn(r->whole ? r->whole : r, "records of %s are damaged, and are read as NaN", c->trace->name);
    return GSIG_OK;
}

/* Finds what the trace has from `frame` on: `count` values, or a gap of `count` frames if `values` is NULL. */
static gsig_status look_up(reader *r, cursor *c, int64_t frame, const double **values, int64_t *count)
{
    *values = NULL;
    *count = INT64_MAX;
    if (frame >= c->trace->frames[r->layout])
        return GSIG_OK;
    while (mseed_frame_of(&c->segment->place[r->layout], c->segment->samples - 1) < frame)
        c->segment++;

    /* The segment's first sample at or after the frame. */
    const mseed_place *place = &c->segment->place[r->layout];
    int64_t k = MAX((int64_t)(((double)frame - place->origin) / place->step) - 1, 0);
    while (mseed_frame_of(place, k) < frame)
        k++;
    *count = mseed_frame_of(place, k) - frame;
    if (*count)
        return GSIG_OK;

    const int64_t sample = c->segment->first + k;
    while (c->run->first + c->run->samples <= sample)
        enter_run(c, c->run + 1);
    while (c->end <= sample)
        TRY(advance(r, c, sample));
    *values = c->values + (sample - c->first);
    *count = MIN(c->end - sample, c->segment->samples - k);
    while (mseed_frame_of(place, k + *count - 1) != frame + *count - 1) /* a frame is skipped among them */
        *count /= 2;
    return GSIG_OK;
}

static gsig_status read_channel(reader *r, cursor *c, int64_t first, int64_t frames, double *data)
{
    const int channels = r->format.channels;
    for (int64_t done = 0, count; done < frames; done += count) {
        const double *values;
        TRY(look_up(r, c, first + done - c->trace->lead[r->layout], &values, &count));
        count = MIN(count, frames - done);
        for (int64_t i = 0; i < count; i++)
            data[(done + i) * channels] = values ? values[i] : NAN;
    }
    return GSIG_OK;
}

static gsig_status mseed_read(reader *r, void *data, int64_t frames, int64_t *got)
{
    mseed_reader *m = r->state;
    const int64_t left = MIN(r->format.length - m->position, MAX_SLICE);
    *got = MIN(frames, left);
    for (int i = 0; i < m->n_cursors; i++)
        TRY(read_channel(r, &m->cursors[i], m->position, *got, (double *)data + i));
    m->position += *got;
    return GSIG_OK;
}

static gsig_status mseed_seek(reader *r, int64_t frame, int64_t *position)
{
    mseed_reader *m = r->state;
    for (int i = 0; i < m->n_cursors && frame < m->position; i++)
        rewind_cursor(&m->cursors[i]);
    *position = m->position = frame;
    return GSIG_OK;
}

static void mseed_close(reader *r)
{
    mseed_reader *m = r->state;
    for (int i = 0; i < m->n_cursors; i++)
        free(m->cursors[i].values);
    free(m->cursors);
    mseed_index_free(&m->file);
}

const reader_class reader_mseed = {
    .name = "libmseed",
    .selects = true,
    .state_size = sizeof(mseed_reader),
    .many_channels = true,
    .open = mseed_open,
    .read = mseed_read,
    .seek = mseed_seek,
    .close = mseed_close,
};
