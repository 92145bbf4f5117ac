/* Reads EDF, EDF+, BDF and BDF+. EDFlib would refuse discontinuous and truncated files, most small departures from the
 * specification, and a second reader of one path; and it keeps its files in a global table with no lock. */
#include "io/edf/read.h"

#include "io/edf/annotations.h"
#include "io/formats.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define READ_SIZE   (1 << 18) /* bytes */
#define MAX_SLICE   (1 << 14) /* samples of one signal at a time */
#define LONG_RECORD (1 << 13) /* bytes per record, from which a read for one signal beats reading whole records */
#define FINE_STEP   0.01

typedef struct edf_reader {
    edf_file file; /* unused by a further part */
    const edf_timeline *timeline;
    int64_t position;
    int64_t record;  /* the first record that does not end before `position` */
    int64_t samples; /* this part's samples per record */
} edf_reader;

edf_file *edf_file_of(const reader *r)
{
    return &((edf_reader *)(r->whole ? r->whole : r)->state)->file;
}

gsig_status edf_samples(edf_file *f, int64_t record, const edf_signal *s, int64_t first, int64_t count,
                        const uint8_t **bytes)
{
    const edf_header *h = &f->header;
    const int64_t start = h->size + record * h->record_size, skip = s->offset + first * h->width;
    if (h->record_size > READ_SIZE)
        return file_view_at(&f->view, start + skip, (size_t)(count * h->width), 0, bytes);
    TRY(file_view_at(&f->view, start, (size_t)h->record_size, READ_SIZE, bytes));
    *bytes += skip;
    return GSIG_OK;
}

gsig_status edf_samples_alone(edf_file *f, int64_t record, const edf_signal *s, const uint8_t **bytes)
{
    const edf_header *h = &f->header;
    if (h->record_size < LONG_RECORD)
        return edf_samples(f, record, s, 0, s->samples, bytes);
    return file_view_at(&f->view, h->size + record * h->record_size + s->offset, (size_t)(s->samples * h->width), 0,
                        bytes);
}

/* A recorder that was stopped short leaves the header's record count at -1, at 0 or too low. */
static gsig_status count_records(reader *r, edf_header *h)
{
    const int64_t declared = h->records, size = r->input.size - h->size, spare = size % h->record_size;
    h->records = size / h->record_size;
    if (!h->records)
        return FAIL(GSIG_ERROR_DATA, "%s: truncated: a data record takes %" PRId64 " bytes, but there are %" PRId64,
                    r->input.name, h->record_size, size);
    if (declared > h->records)
        reader_warn(r, "truncated: the header declares %" PRId64 " records, but there are %" PRId64 " whole ones",
                    declared, h->records);
    else if (declared > 0 && declared < h->records)
        reader_warn(r, "the header declares %" PRId64 " records, but there are %" PRId64 "; all are read", declared,
                    h->records);
    else if (spare)
        reader_warn(r, "the last %" PRId64 " bytes are not a whole record, and are left out", spare);
    if (declared != h->records)
        r->frames_from = "the file's size";
    return GSIG_OK;
}

/* Rounds a nearly whole value. A code is seldom exactly whole once it has been scaled by limits of eight characters. */
static double snap(const edf_signal *s, double value)
{
    const double step = fabs(s->gain);
    return step <= 1 + FINE_STEP && fabs(value - rint(value)) <= (step < FINE_STEP ? step : step / 2) ? rint(value)
                                                                                                      : value;
}

static gsig_status judge_signal(edf_file *f, const edf_signal *s, role_verdict *verdict)
{
    const int width = f->header.width;
    value_profile profile = { 0 };
    double unsnapped[PROFILE_LEVELS + 1] = { 0 };
    for (int64_t record = 0; record < f->header.records && !profile.busy; record++) {
        const uint8_t *bytes;
        TRY(edf_samples_alone(f, record, s, &bytes));
        for (int64_t i = 0; i < s->samples && !profile.busy; i++) {
            const double value = s->base + s->gain * edf_load(bytes + i * width, width);
            profile_add(&profile, snap(s, value));
            unsnapped[profile.level] = value;
        }
    }
    *verdict = role_judge(s->label, s->unit, &profile);
    if (verdict->role == GSIG_ROLE_CLOCK && verdict->guessed && *s->unit) /* a recorder's test ramp, not a counter */
        *verdict = (role_verdict){ .reason = "it has a unit, and is not named as a counter" };
    const double rest = verdict->rest;
    for (int i = 0; i < profile.n_levels; i++)
        if (profile.levels[i].value == rest)
            verdict->rest = unsnapped[i];
    return GSIG_OK;
}

static gsig_status list_signals(reader *r, edf_file *f)
{
    const edf_header *h = &f->header;
    file_signal *signals = f->signals[FRAMES_ON_GRID] = calloc((size_t)h->n_signals, sizeof(*signals));
    if (!signals)
        return fail_memory();
    for (const edf_signal *s = h->signals; s < h->signals + h->n_signals; s++)
        if (!s->annotations)
            signals[f->n_signals++] =
                (file_signal){ .name = s->label, .unit = s->unit, .rate = (double)s->samples / h->duration };
    if (!f->n_signals)
        return FAIL(GSIG_ERROR_DATA, "%s: it holds only annotations, and no signal", r->input.name);
    if (!(h->duration > 1e-30 && h->duration < 1e30))
        return FAIL(GSIG_ERROR_DATA, "%s: the header is damaged: a record lasts '%s' seconds", r->input.name,
                    h->duration_text);
    return GSIG_OK;
}

static bool is_stray_event(const file_signal *s)
{
    return s->part == NO_PART && s->verdict.role == GSIG_ROLE_EVENT;
}

static gsig_status group_signals(reader *r, edf_file *f)
{
    file_signal *signals = f->signals[FRAMES_ON_GRID], *listed = signals;
    for (const edf_signal *s = f->header.signals; listed < signals + f->n_signals; s++)
        if (!s->annotations)
            TRY(judge_signal(f, s, &listed++->verdict));
    TRY(signals_group(r, signals, f->n_signals, NULL, NULL));
    for (int i = 0; i < f->n_signals; i++)
        if (is_stray_event(&signals[i]) || f->timelines[FRAMES_ON_GRID].count > 1)
            r->native_writer = &writer_edf;
    return GSIG_OK;
}

/* An event channel that shares its rate with no chosen signal gets a part, so that it too follows a change of rate. */
static gsig_status lay_out_natively(edf_file *f, int parts)
{
    file_signal **signals = &f->signals[FRAMES_NATIVE];
    if (*signals)
        return GSIG_OK;
    TRY(edf_shorten_breaks(f, NATIVE_GAP));
    if (!(*signals = malloc((size_t)f->n_signals * sizeof(**signals))))
        return fail_memory();
    memcpy(*signals, f->signals[FRAMES_ON_GRID], (size_t)f->n_signals * sizeof(**signals));
    const edf_header *h = &f->header;
    for (file_signal *s = *signals; s < *signals + f->n_signals; s++) {
        if (is_stray_event(s))
            *s = (file_signal){
                .name = s->name, .unit = s->unit, .rate = s->rate, .verdict = s->verdict, .part = parts++
            };
        const int64_t samples = llround(s->rate * h->duration);
        s->cut = edf_first_frame(&f->timelines[FRAMES_ON_GRID], h->records, samples) -
                 edf_first_frame(&f->timelines[FRAMES_NATIVE], h->records, samples);
    }
    return GSIG_OK;
}

static gsig_status open_file(reader *r, edf_file *f)
{
    uint8_t head[EDF_BLOCK];
    TRY(input_peek(&r->input, 0, head, sizeof(head)));
    if (!(f->header.width = edf_width(head)))
        return fail_changed(r->input.name);
    TRY(input_spool(&r->input));
    f->view.input = &r->input;
    TRY(edf_read_header(r, &f->header));
    TRY(list_signals(r, f));
    TRY(count_records(r, &f->header));
    TRY(edf_read_times(r, f));
    TRY(group_signals(r, f));
    if (isnan(f->header.start))
        reader_warn(r, "the header's date or time is not valid, so the start is unknown");
    return isnan(f->header.start) ? GSIG_OK : reader_decide(r, "time zone", "UTC", "the header names no time zone");
}

static gsig_status read_description(reader *r, edf_file *f)
{
    const edf_header *h = &f->header;
    TRY(reader_tag(r, "patient", strcmp(h->patient, "X X X X") ? h->patient : ""));
    TRY(reader_tag(r, "recording", strcmp(h->recording, "Startdate X X X X") ? h->recording : ""));
    for (const edf_signal *s = h->signals; s < h->signals + h->n_signals; s++) {
        for (int64_t record = 0; s->annotations && record < h->records; record++) {
            const uint8_t *bytes;
            TRY(edf_samples_alone(f, record, s, &bytes));
            TRY(edf_parse_annotations(r, bytes, (size_t)(s->samples * h->width), f->onset));
        }
    }
    return GSIG_OK;
}

probe_score edf_probe(probe_data *p)
{
    const int width = edf_width(p->head); /* only BDF has a signature */
    return width == 3 ? PROBE_SIGNATURE : width ? PROBE_HEADER : PROBE_NO;
}

static gsig_status edf_open(reader *r)
{
    edf_reader *e = r->state;
    edf_file *f = edf_file_of(r);
    const edf_header *h = &f->header;
    if (!r->whole)
        TRY(open_file(r, f));
    else if (r->layout == FRAMES_NATIVE)
        TRY(lay_out_natively(f, r->whole->parts));
    TRY(signals_present(r, f->signals[r->layout], f->n_signals));

    e->timeline = &f->timelines[r->layout];
    e->samples = llround(r->format.rate * h->duration);
    r->format.length = edf_first_frame(e->timeline, h->records, e->samples);
    r->start_time = h->start + f->onset;
    r->uncompressed = true;
    r->extension = h->width == 3 ? "bdf" : "edf";
    r->rate_from = "the header's samples per record, divided by a record's duration";
    if (e->timeline->count > 1)
        r->frames_from = "the times of the records";
    snprintf(r->container, sizeof(r->container), "%s%s%c", h->width == 3 ? "BDF" : "EDF", h->kind ? "+" : "", h->kind);
    snprintf(r->encoding, sizeof(r->encoding), "%d-bit integers, scaled", 8 * h->width);
    return r->whole ? GSIG_OK : read_description(r, f);
}

static gsig_status read_slice(reader *r, int64_t first, int64_t frames, double *data)
{
    const edf_reader *e = r->state;
    edf_file *f = edf_file_of(r);
    const int width = f->header.width, channels = r->format.channels;
    const file_signal *listed = r->signals;
    for (const edf_signal *s = f->header.signals; listed < r->signals + f->n_signals; s++) {
        if (s->annotations || (listed++)->part != r->params.part)
            continue;
        const uint8_t *bytes;
        TRY(edf_samples(f, e->record, s, first, frames, &bytes));
        const double base = s->base, gain = s->gain;
        for (int64_t i = 0; i < frames; i++)
            data[i * channels] = base + gain * edf_load(bytes + i * width, width);
        data++;
    }
    return GSIG_OK;
}

static gsig_status edf_read(reader *r, void *data, int64_t frames, int64_t *got)
{
    edf_reader *e = r->state;
    *got = 0;
    if (e->position == r->format.length)
        return GSIG_OK;
    while (edf_first_frame(e->timeline, e->record, e->samples) + e->samples <= e->position)
        e->record++;

    const int64_t first = e->position - edf_first_frame(e->timeline, e->record, e->samples);
    if (first < 0) {
        *got = MIN(frames, -first);
        for (int64_t i = 0; i < *got * r->format.channels; i++)
            ((double *)data)[i] = NAN;
    } else {
        const int64_t left = MIN(e->samples - first, MAX_SLICE);
        *got = MIN(frames, left);
        TRY(read_slice(r, first, *got, data));
    }
    e->position += *got;
    return GSIG_OK;
}

static gsig_status edf_seek(reader *r, int64_t frame, int64_t *position)
{
    edf_reader *e = r->state;
    e->record = e->timeline->count == 1 ? frame / e->samples : 0;
    *position = e->position = frame;
    return GSIG_OK;
}

static void edf_close(reader *r)
{
    edf_file *f = &((edf_reader *)r->state)->file;
    free(f->header.signals);
    for (int layout = 0; layout < FRAME_LAYOUTS; layout++) {
        free(f->signals[layout]);
        free(f->timelines[layout].stretches);
    }
    file_view_free(&f->view);
}

const reader_class reader_edf = {
    .name = "gpusig",
    .selects = true,
    .state_size = sizeof(edf_reader),
    .many_channels = true,
    .open = edf_open,
    .read = edf_read,
    .seek = edf_seek,
    .close = edf_close,
};
