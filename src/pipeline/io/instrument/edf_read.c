/* Reads EDF, EDF+, BDF and BDF+. EDFlib would refuse discontinuous and truncated files, most small departures from the
 * specification, and a second reader of one path; and it keeps its files in a global table with no lock. */
#include "pipeline/io/instrument/edf_read.h"

#include "core/text.h"
#include "pipeline/io/instrument/formats.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define READ_SIZE   (1 << 18) /* bytes */
#define MAX_SLICE   (1 << 14) /* samples of one signal at a time */
#define ONSET_SIZE  40        /* bytes */
#define MAX_MISSING 4e9       /* samples in all the breaks; more is likely to be a damaged time */

typedef struct edf_reader {
    edf_file file; /* unused by a further part */
    int64_t position;
    int64_t record;  /* the first that does not end before it */
    int64_t samples; /* of this part, in a record */
} edf_reader;

edf_file *edf_file_of(const reader *r)
{
    return &((edf_reader *)(r->whole ? r->whole : r)->state)->file;
}

int64_t edf_first_frame(const edf_file *f, int64_t record, int64_t samples)
{
    const edf_stretch *s = f->stretches;
    for (int64_t n = f->n_stretches; n > 1; n -= n / 2)
        if (s[n / 2].record <= record)
            s += n / 2;
    return llround(s->onset * (double)samples) + (record - s->record) * samples;
}

gsig_status edf_samples(edf_file *f, int64_t record, const edf_signal *s, int64_t first, int64_t count,
                        const uint8_t **bytes)
{
    const edf_header *h = &f->header;
    const int64_t start = h->size + record * h->record_size, skip = s->offset + first * h->width;
    if (h->record_size > READ_SIZE)
        return view_at(&f->view, start + skip, (size_t)(count * h->width), 0, bytes);
    TRY(view_at(&f->view, start, (size_t)h->record_size, READ_SIZE, bytes));
    *bytes += skip;
    return GSIG_OK;
}

/* A recorder that was stopped short leaves the count at -1, at 0 or behind. */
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

/* A record's annotations begin with its time, as "+12.5\x14\x14". NaN if they do not. */
static gsig_status read_onset(edf_file *f, const edf_signal *s, int64_t record, double *onset)
{
    const int64_t count = MIN(s->samples, ONSET_SIZE / f->header.width);
    const uint8_t *bytes;
    TRY(edf_samples(f, record, s, 0, count, &bytes));
    char text[ONSET_SIZE + 1] = "";
    memcpy(text, bytes, (size_t)(count * f->header.width));
    const char *rest = text_to_real(text, onset);
    if (!rest || (*rest != '\x14' && *rest != '\x15'))
        *onset = NAN;
    return GSIG_OK;
}

static gsig_status add_stretch(edf_file *f, int64_t record, double onset)
{
    edf_stretch *more = grow(f->stretches, f->n_stretches, sizeof(*more));
    if (!more)
        return fail_memory();
    f->stretches = more;
    f->stretches[f->n_stretches++] = (edf_stretch){ record, onset };
    return GSIG_OK;
}

/* A record is on time within half a sample of the fastest signal. */
static gsig_status find_breaks(const reader *r, edf_file *f, const edf_signal *times)
{
    const edf_header *h = &f->header;
    double most = 1;
    for (int i = 0; i < f->n_signals; i++)
        most = fmax(most, f->signals[i].rate * h->duration);
    for (int64_t record = 0; record < h->records; record++) {
        double seconds;
        TRY(read_onset(f, times, record, &seconds));
        const edf_stretch *last = &f->stretches[f->n_stretches - 1];
        const double onset = (seconds - f->onset) / h->duration;
        const double late = (onset - last->onset - (double)(record - last->record)) * most;
        if (isnan(late))
            return FAIL(GSIG_ERROR_DATA, "%s: record %" PRId64 " does not say when it starts", r->input.name,
                        record + 1);
        if (late < -0.5 || (onset - (double)record) * most * f->n_signals > MAX_MISSING)
            return FAIL(GSIG_ERROR_DATA, "%s: record %" PRId64 " starts at %.12g s, %s", r->input.name, record + 1,
                        seconds, late < 0 ? "before the one before it has ended" : "after too long a break to fill");
        if (late > 0.5)
            TRY(add_stretch(f, record, onset));
    }
    return GSIG_OK;
}

static gsig_status read_times(reader *r, edf_file *f)
{
    const edf_header *h = &f->header;
    const edf_signal *times = h->signals;
    while (times < h->signals + h->n_signals && !times->annotations)
        times++;
    TRY(add_stretch(f, 0, 0));
    if (times == h->signals + h->n_signals)
        return h->kind == 'D' ? FAIL(GSIG_ERROR_DATA,
                                     "%s: it is discontinuous, but has no annotations to give the "
                                     "times of its records",
                                     r->input.name)
                              : GSIG_OK;

    /* The last record tells whether a file that calls itself continuous is so. */
    double last;
    TRY(read_onset(f, times, 0, &f->onset));
    TRY(read_onset(f, times, h->records - 1, &last));
    const double late = (last - f->onset) / h->duration - (double)(h->records - 1);
    if (h->kind == 'D' || late > 0.5)
        TRY(find_breaks(r, f, times));
    else if (!(late > -0.5))
        reader_warn(r,
                    "the times of its records are missing or overlap; it is taken as continuous, as its header says");
    if (isnan(f->onset))
        f->onset = 0;

    const edf_stretch *end = &f->stretches[f->n_stretches - 1];
    if (f->n_stretches > 1)
        reader_warn(r, "discontinuous: %" PRId64 " break%s, %.9g s in all, read as NaN; the first is at %.9g s",
                    f->n_stretches - 1, f->n_stretches > 2 ? "s" : "", (end->onset - (double)end->record) * h->duration,
                    (double)f->stretches[1].record * h->duration);
    return reader_decide(r, "annotations", "not a signal", "only EDF and BDF output keeps them");
}

static gsig_status list_signals(reader *r, edf_file *f)
{
    const edf_header *h = &f->header;
    f->signals = calloc((size_t)h->n_signals, sizeof(*f->signals));
    if (!f->signals)
        return fail_memory();
    for (const edf_signal *s = h->signals; s < h->signals + h->n_signals; s++)
        if (!s->annotations)
            f->signals[f->n_signals++] =
                (file_signal){ .name = s->label, .unit = s->unit, .rate = (double)s->samples / h->duration };
    if (!f->n_signals)
        return FAIL(GSIG_ERROR_DATA, "%s: it holds only annotations, and no signal", r->input.name);
    if (!(h->duration > 1e-30 && h->duration < 1e30))
        return FAIL(GSIG_ERROR_DATA, "%s: the header is damaged: a record lasts '%s' seconds", r->input.name,
                    h->duration_text);
    return signals_group(r, f->signals, f->n_signals, NULL, NULL);
}

static gsig_status open_file(reader *r, edf_file *f)
{
    TRY(input_spool(&r->input));
    f->view.input = &r->input;
    TRY(edf_read_header(r, &f->header));
    TRY(list_signals(r, f));
    TRY(count_records(r, &f->header));
    TRY(read_times(r, f));
    if (isnan(f->header.start))
        reader_warn(r, "the header's date or time is not valid, so the start is unknown");
    return isnan(f->header.start) ? GSIG_OK : reader_decide(r, "time zone", "UTC", "the header names none");
}

static gsig_status edf_open(reader *r)
{
    edf_reader *e = r->state;
    edf_file *f = edf_file_of(r);
    const edf_header *h = &f->header;
    if (!r->whole)
        TRY(edf_detect(&r->input, &f->header));
    if (!h->width)
        return GSIG_OK;
    if (!r->whole)
        TRY(open_file(r, f));
    TRY(signals_present(r, f->signals, f->n_signals));

    e->samples = llround(r->format.rate * h->duration);
    r->format.length = edf_first_frame(f, h->records, e->samples);
    r->start_time = h->start + f->onset;
    r->uncompressed = true;
    r->extension = h->width == 3 ? "bdf" : "edf";
    r->rate_from = "the header's samples in a record, over its duration";
    if (f->n_stretches > 1)
        r->frames_from = "the times of the records";
    snprintf(r->container, sizeof(r->container), "%s%s%c", h->width == 3 ? "BDF" : "EDF", h->kind ? "+" : "", h->kind);
    snprintf(r->encoding, sizeof(r->encoding), "%d-bit integers, scaled", 8 * h->width);
    return GSIG_OK;
}

static gsig_status read_slice(reader *r, int64_t first, int64_t frames, double *data)
{
    const edf_reader *e = r->state;
    edf_file *f = edf_file_of(r);
    const int width = f->header.width, channels = r->format.channels;
    const file_signal *listed = f->signals;
    for (const edf_signal *s = f->header.signals; listed < f->signals + f->n_signals; s++) {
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
    const edf_file *f = edf_file_of(r);
    *got = 0;
    if (e->position == r->format.length)
        return GSIG_OK;
    while (edf_first_frame(f, e->record, e->samples) + e->samples <= e->position)
        e->record++;

    const int64_t first = e->position - edf_first_frame(f, e->record, e->samples);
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
    e->record = edf_file_of(r)->n_stretches == 1 ? frame / e->samples : 0;
    *position = e->position = frame;
    return GSIG_OK;
}

static void edf_close(reader *r)
{
    edf_file *f = &((edf_reader *)r->state)->file;
    free(f->header.signals);
    free(f->signals);
    free(f->stretches);
    view_free(&f->view);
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
