/* Finds when each record of an EDF or BDF file starts. The records of EDF+D may have breaks between them. */
#include "core/params/text.h"
#include "io/edf/annotations.h"
#include "io/edf/read.h"

#include <inttypes.h>
#include <math.h>

#define ONSET_SIZE  40  /* bytes */
#define MAX_MISSING 4e9 /* samples in all the breaks; more is likely to be a damaged time */

int64_t edf_first_frame(const edf_timeline *t, int64_t record, int64_t samples)
{
    const edf_stretch *s = t->stretches;
    for (int64_t n = t->count; n > 1; n -= n / 2)
        if (s[n / 2].record <= record)
            s += n / 2;
    return llround(s->onset * (double)samples) + (record - s->record) * samples;
}

int64_t edf_frames_alike(const edf_timeline *t, int64_t samples, int64_t frame, bool *recorded)
{
    const edf_stretch *s = t->stretches;
    for (int64_t n = t->count; n > 1; n -= n / 2)
        if (llround(s[n / 2].onset * (double)samples) <= frame)
            s += n / 2;
    *recorded = true;
    if (s + 1 == t->stretches + t->count)
        return INT64_MAX;
    const int64_t end = edf_first_frame(t, s[1].record - 1, samples) + samples;
    *recorded = frame < end;
    return (*recorded ? end : edf_first_frame(t, s[1].record, samples)) - frame;
}

/* The fastest signal's samples per record. */
static double most_samples(const edf_file *f)
{
    double most = 1;
    for (int i = 0; i < f->n_signals; i++)
        most = fmax(most, f->signals[FRAMES_ON_GRID][i].rate * f->header.duration);
    return most;
}

/* A record's annotations begin with its time, as "+12.5\x14\x14". Gives NaN if they do not. */
static gsig_status read_onset(edf_file *f, const edf_signal *s, int64_t record, double *onset)
{
    const int64_t count = MIN(s->samples, ONSET_SIZE / f->header.width);
    const uint8_t *bytes;
    TRY(edf_samples(f, record, s, 0, count, &bytes));
    char text[ONSET_SIZE + 1] = "";
    memcpy(text, bytes, (size_t)(count * f->header.width));
    const char *rest = text_to_real(text, onset);
    if (!rest || (*rest != EDF_TEXT_END && *rest != EDF_DURATION_MARK))
        *onset = NAN;
    return GSIG_OK;
}

static gsig_status add_stretch(edf_timeline *t, int64_t record, double onset)
{
    edf_stretch *more = grow(t->stretches, t->count, sizeof(*more));
    if (!more)
        return fail_memory();
    t->stretches = more;
    t->stretches[t->count++] = (edf_stretch){ record, onset };
    return GSIG_OK;
}

/* A record is on time within half a sample of the fastest signal. */
static gsig_status find_breaks(const reader *r, edf_file *f, const edf_signal *times)
{
    const edf_header *h = &f->header;
    const double most = most_samples(f);
    edf_timeline *t = &f->timelines[FRAMES_ON_GRID];
    for (int64_t record = 0; record < h->records; record++) {
        double seconds;
        TRY(read_onset(f, times, record, &seconds));
        const edf_stretch *last = &t->stretches[t->count - 1];
        const double onset = (seconds - f->onset) / h->duration;
        const double late = (onset - last->onset - (double)(record - last->record)) * most;
        if (isnan(late))
            return FAIL(GSIG_ERROR_DATA, "%s: record %" PRId64 " does not say when it starts", r->input.name,
                        record + 1);
        if (late < -0.5 || (onset - (double)record) * most * f->n_signals > MAX_MISSING)
            return FAIL(GSIG_ERROR_DATA, "%s: record %" PRId64 " starts at %.12g s, %s", r->input.name, record + 1,
                        seconds, late < 0 ? "before the previous record has ended" : "after too long a break to fill");
        if (late > 0.5)
            TRY(add_stretch(t, record, onset));
    }
    return GSIG_OK;
}

gsig_status edf_read_times(reader *r, edf_file *f)
{
    const edf_header *h = &f->header;
    edf_timeline *t = &f->timelines[FRAMES_ON_GRID];
    const edf_signal *times = h->signals;
    while (times < h->signals + h->n_signals && !times->annotations)
        times++;
    TRY(add_stretch(t, 0, 0));
    if (times == h->signals + h->n_signals)
        return h->kind == 'D' ? FAIL(GSIG_ERROR_DATA,
                                     "%s: it is discontinuous, but has no annotations to give the "
                                     "times of its records",
                                     r->input.name)
                              : GSIG_OK;

    /* The last record tells whether a file that calls itself continuous really is. */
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

    const edf_stretch *end = &t->stretches[t->count - 1];
    if (t->count > 1)
        reader_warn(r, "discontinuous: %" PRId64 " break%s, %.9g s in all, read as NaN; the first is at %.9g s",
                    t->count - 1, t->count > 2 ? "s" : "", (end->onset - (double)end->record) * h->duration,
                    (double)t->stretches[1].record * h->duration);
    return GSIG_OK;
}

gsig_status edf_shorten_breaks(edf_file *f, int64_t longest)
{
    const edf_timeline *all = &f->timelines[FRAMES_ON_GRID];
    const double allowed = ceil((double)longest / most_samples(f)); /* records */
    double cut = 0;
    f->timelines[FRAMES_NATIVE].count = 0;
    for (const edf_stretch *s = all->stretches; s < all->stretches + all->count; s++) {
        if (s->record)
            cut += fmax(floor(s->onset - s[-1].onset - (double)(s->record - s[-1].record)) - allowed, 0);
        TRY(add_stretch(&f->timelines[FRAMES_NATIVE], s->record, s->onset - cut));
    }
    return GSIG_OK;
}
