#include "pipeline/io/instrument/edf_plan.h"

#include "pipeline/io/instrument/formats.h"
#include "pipeline/source.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define MAX_RECORD_SIZE (64 << 20) /* bytes; a record is put together in memory */
#define MAX_NEW_RECORD  (8 << 20)  /* bytes, if the choice is ours; EDFlib reads up to 10 MB */
#define MAX_NEW_SAMPLES 100000     /* of a signal in such a record */
#define MAX_MERGED      1000
#define ONSET_SIZE      24    /* bytes of annotations that hold a record's time */
#define FAIR_PADDING    512   /* frames, however short the recording */
#define EXACT_RATE      1e-14 /* relative */
#define SAME_RATE       1e-9
#define NEAR_RATE       1e-6
#define RANGE_SLACK     0.01 /* of a signal's span, that a limit may give up to do without an exponent */

static gsig_status allocate(edf_plan *p, int n_signals)
{
    p->header.signals = calloc((size_t)n_signals, sizeof(*p->header.signals));
    p->tracks = calloc((size_t)n_signals, sizeof(track *));
    return p->header.signals && p->tracks ? GSIG_OK : fail_memory();
}

static void set_digital(edf_signal *s, int32_t low, int32_t high)
{
    snprintf(s->digital[LOW], sizeof(edf_number), "%d", low);
    snprintf(s->digital[HIGH], sizeof(edf_number), "%d", high);
}

static void make_annotations(edf_signal *s, int width, int64_t size)
{
    *s = (edf_signal){ .annotations = true, .samples = div_up(size, width), .physical = { "-1", "1" } };
    snprintf(s->label, sizeof(s->label), "%s Annotations", width == 3 ? "BDF" : "EDF");
    set_digital(s, -edf_largest(width) - 1, edf_largest(width));
}

static void swap_limits(edf_number limits[2])
{
    edf_number low;
    memcpy(low, limits[LOW], sizeof(low));
    memcpy(limits[LOW], limits[HIGH], sizeof(low));
    memcpy(limits[HIGH], low, sizeof(low));
}

/* Restates limits that strict readers refuse, such as missing, reversed or too wide ones, for the same values. */
static void mend_limits(edf_signal *s, int width)
{
    if (*s->physical[LOW] && edf_parse(s->digital[LOW]) > edf_parse(s->digital[HIGH])) {
        swap_limits(s->digital);
        swap_limits(s->physical);
    }
    const int32_t most = edf_largest(width);
    const double low = edf_parse(s->digital[LOW]), high = edf_parse(s->digital[HIGH]);
    if (*s->physical[LOW] && low >= -most - 1 && low < high && high <= most && low == floor(low) &&
        high == floor(high)) {
        set_digital(s, (int32_t)low, (int32_t)high);
        return;
    }
    set_digital(s, -most - 1, most);
    edf_print_limit(s->physical[LOW], s->base - s->gain * (most + 1), LOW, fabs(s->gain) / 2);
    edf_print_limit(s->physical[HIGH], s->base + s->gain * most, HIGH, fabs(s->gain) / 2);
}

static bool is_whole(double samples)
{
    return fabs(samples - round(samples)) <= SAME_RATE * samples;
}

/* The fewest of the input's records that hold a whole number of samples at every new rate. */
static gsig_status choose_merged(edf_plan *p, const writer *w)
{
    const double duration = p->from->header.duration;
    const int64_t most = p->from->n_stretches > 1 ? 1 : MAX_MERGED;
    for (p->merged = 1; p->merged <= most; p->merged++) {
        const double seconds = duration * (double)p->merged;
        int part = 0;
        while (part < w->n_parts && is_whole(w->parts[part].format.rate * seconds))
            part++;
        if (part == w->n_parts &&
            (p->merged == 1 || fabs(edf_print_duration(p->header.duration_text, seconds) / seconds - 1) < SAME_RATE))
            return GSIG_OK;
    }
    return FAIL(GSIG_ERROR_UNSUPPORTED,
                "%s: %.12g Hz is no whole number of samples in the input's records of %g s; "
                "resample to a multiple of %.12g Hz",
                w->name, w->format.rate, duration, 1 / duration);
}

static gsig_status keep_signal(edf_plan *p, const writer *w, int index, const file_signal *listed)
{
    edf_signal *s = &p->header.signals[index];
    const int part = listed->part - source_params(w->like)->part, width = p->from->header.width;
    mend_limits(s, width);
    s->samples *= p->merged;
    if (listed->part != NO_PART && part >= 0 && part < w->n_parts) {
        p->tracks[index] = stash_track(&p->stash, part, listed->channel);
        s->samples = llround(fmin(w->parts[part].format.rate * p->header.duration, MAX_RECORD_SIZE));
    } else if (p->header.width < width) {
        return FAIL(GSIG_ERROR_INVALID,
                    "%s: %s is not among the --columns, and EDF cannot keep its 24 bits; write .bdf", w->name,
                    s->label);
    }
    return GSIG_OK;
}

static gsig_status follow_input(edf_plan *p, const writer *w)
{
    edf_header *h = &p->header;
    const edf_header *from = &p->from->header;
    *h = *from;
    h->width = w->variant;
    TRY(allocate(p, h->n_signals));
    memcpy(h->signals, from->signals, (size_t)h->n_signals * sizeof(*h->signals));
    TRY(choose_merged(p, w));
    h->duration *= (double)p->merged;

    const bool annotated = p->from->n_signals < h->n_signals;
    h->kind = (char)(p->from->n_stretches > 1 ? 'D' : annotated && from->kind ? 'C' : 0);
    if (from->kind || from->width != h->width)
        *h->notes = 0;
    const file_signal *listed = p->from->signals;
    for (int i = 0; i < h->n_signals; i++) {
        if (h->signals[i].annotations)
            make_annotations(&h->signals[i], h->width, h->signals[i].samples * from->width * p->merged);
        else
            TRY(keep_signal(p, w, i, listed++));
    }
    edf_lay_out(h);
    if (h->record_size > MAX_RECORD_SIZE)
        return FAIL(GSIG_ERROR_UNSUPPORTED, "%s: a record of %g s would take over %d MiB", w->name, h->duration,
                    MAX_RECORD_SIZE >> 20);
    return GSIG_OK;
}

/* Only EDF+ can start within a second. */
static void set_start(edf_plan *p, const writer *w)
{
    edf_header *h = &p->header;
    const double start = w->origin ? round(gsig_source_describe(w->origin)->start_time * 1e6) : NAN;
    h->start = floor(start / 1e6);
    snprintf(h->patient, sizeof(h->patient), "X X X X");
    snprintf(h->recording, sizeof(h->recording), "Startdate X X X X");
    if (!edf_holds_time(h->start)) {
        if (!isnan(start))
            source_warn(w->origin, "its start is left out of %s, whose years run from 1985 to 2084", w->name);
        h->start = NAN;
        return;
    }
    struct tm t;
    gmtime_r(&(time_t){ (time_t)h->start }, &t);
    snprintf(h->recording, sizeof(h->recording), "Startdate %02d-%.3s-%d X X X", t.tm_mday,
             &"JANFEBMARAPRMAYJUNJULAUGSEPOCTNOVDEC"[(size_t)3 * t.tm_mon], t.tm_year + 1900);
    p->onset = llround(start - h->start * 1e6);
    if (p->onset && h->n_signals < MAX_SIGNALS) {
        h->kind = 'C';
        make_annotations(&h->signals[h->n_signals++], h->width, ONSET_SIZE);
    }
}

/* Cuts a text that is too long between two characters. */
static void copy_text(char *to, size_t size, const char *text)
{
    size_t length = strnlen(text, size - 1);
    while (length && ((unsigned char)text[length] & 0xC0) == 0x80)
        length--;
    memcpy(to, text, length);
    to[length] = 0;
}

/* The smaller is the better, field by field. A round rate is worth some padding; a measured one has no last digit. */
typedef struct record_cost {
    bool inexact;
    int64_t padding; /* frames */
    double error;    /* of the rate, relative */
    double oddness;  /* the ratio of its duration to a second */
} record_cost;

static bool is_cheaper(record_cost a, record_cost b)
{
    if (a.inexact != b.inexact)
        return b.inexact;
    if (a.padding != b.padding)
        return a.padding < b.padding;
    return a.error != b.error ? a.error < b.error : a.oddness < b.oddness;
}

/* What edf_print_duration() makes of it, without the text. */
static double round_duration(double seconds)
{
    double unit = 1e6;
    while (unit > 1 && seconds * unit >= 1e7)
        unit /= 10;
    return round(seconds * unit) / unit;
}

/* The rate is the samples in a record over its duration, and a file is whole records. */
static gsig_status choose_record(edf_plan *p, const writer *w, int64_t frames)
{
    edf_header *h = &p->header;
    const double rate = w->format.rate;
    const int64_t most = MIN(MAX_NEW_RECORD / (h->width * h->n_signals), MAX_NEW_SAMPLES);
    record_cost best = { .inexact = true, .padding = INT64_MAX };
    int64_t samples = 0;
    for (int64_t n = MAX(div_up(frames, EDF_MAX_NUMBER), 1); n <= most && (double)n / rate < EDF_MAX_NUMBER; n++) {
        const double seconds = (double)n / rate, error = fmax(fabs(round_duration(seconds) / seconds - 1), EXACT_RATE);
        if (error > NEAR_RATE)
            continue;
        const int64_t padding = (n - frames % n) % n;
        const record_cost cost = { error > EXACT_RATE || padding > MAX(frames / 10, FAIR_PADDING), padding, error,
                                   fmax(seconds, 1 / seconds) };
        if (is_cheaper(cost, best)) {
            best = cost;
            samples = n;
        }
    }
    if (!samples)
        return FAIL(GSIG_ERROR_UNSUPPORTED, "%s: the format cannot express a rate of %.12g Hz; resample, or write .npy",
                    w->name, rate);
    h->duration = edf_print_duration(h->duration_text, (double)samples / rate);
    h->records = div_up(frames, samples);
    for (int i = 0; i < w->format.channels; i++)
        h->signals[i].samples = samples;
    edf_lay_out(h);
    if (frames && best.error > SAME_RATE)
        source_warn(w->origin, "%s gives the rate of %.12g Hz as %.12g", w->name, rate, (double)samples / h->duration);
    return GSIG_OK;
}

static gsig_status start_afresh(edf_plan *p, const writer *w)
{
    edf_header *h = &p->header;
    h->width = w->variant;
    h->n_signals = w->format.channels;
    TRY(allocate(p, h->n_signals + 1));
    for (int i = 0; i < h->n_signals; i++) {
        edf_signal *s = &h->signals[i];
        const gsig_channel_info *info = w->like ? &w->channels[i].info : &(gsig_channel_info){ .name = "", .unit = "" };
        copy_text(s->label, sizeof(s->label), info->name);
        copy_text(s->unit, sizeof(s->unit), info->unit);
        if (!*s->label || !strncmp(s->label + 1, "DF Annotations", 14))
            snprintf(s->label, sizeof(s->label), "%d", i + 1);
        if (strlen(info->name) > 16 || strlen(info->unit) > 8)
            source_warn(w->like, "%s cuts names to 16 characters, and units to 8", w->name);
        p->tracks[i] = stash_track(&p->stash, 0, i);
    }
    set_start(p, w);
    return choose_record(p, w, 0);
}

gsig_status edf_plan_begin(edf_plan *p, const writer *w)
{
    const reader *r = source_reader(w->like, &reader_edf);
    if (!r || r->params.channel != GSIG_AUTO)
        return start_afresh(p, w);
    if (gsig_source_format(w->like)->rate != r->format.rate)
        return FAIL(GSIG_ERROR_INVALID, "%s: it keeps the input's records and times, which --rate contradicts",
                    w->name);
    p->from = edf_file_of(r);
    return follow_input(p, w);
}

/* Whether the input's range holds every value exactly, as after `copy`. */
static gsig_status is_on_steps(const edf_plan *p, const edf_signal *s, track *t, bool *exact)
{
    const double low = edf_parse(s->digital[LOW]), high = edf_parse(s->digital[HIGH]);
    *exact = t->high == t->low || t->high - t->low > fabs(s->gain) / 2; /* else all may be lost within one step */
    for (int64_t record = 0; record < p->header.records && *exact; record++) {
        int64_t frame = edf_first_frame(p->from, record, s->samples), count;
        for (const int64_t end = MIN(frame + s->samples, t->frames); frame < end && *exact; frame += count) {
            const double *values;
            TRY(stash_read(&p->stash, t, frame, &values, &count));
            count = MIN(count, end - frame);
            for (int64_t i = 0; i < count; i++) {
                const double step = (values[i] - s->base) / s->gain, nearest = rint(step);
                *exact &= fabs(step - nearest) < 1e-6 && nearest >= low && nearest <= high;
            }
        }
    }
    return GSIG_OK;
}

static gsig_status fit_range(const edf_plan *p, const writer *w, edf_signal *s, track *t)
{
    if (t->has_nan || !isfinite(t->high - t->low))
        return FAIL(GSIG_ERROR_DATA, "%s: signal %s has NaN or infinite values, which the format cannot hold", w->name,
                    s->label);
    bool exact = p->from && p->from->header.width <= p->header.width && edf_calibrate(s);
    if (exact)
        TRY(is_on_steps(p, s, t, &exact));
    if (exact)
        return GSIG_OK;
    if (p->from && p->from->header.width == 3 && !strcmp(s->label, "Status"))
        source_warn(w->like, "Status was filtered too; to keep its trigger codes, leave it out of --columns");

    /* A constant sits at the bottom of its range. The floor on the span is far from underflow. */
    const double span = t->high > t->low ? fmax(t->high - t->low, 1e-90)
                        : t->low         ? fmax(fabs(t->low) * 1e-3, 1e-90)
                                         : 1;
    edf_print_limit(s->physical[LOW], t->low, LOW, span * RANGE_SLACK);
    edf_print_limit(s->physical[HIGH], t->low + span, HIGH, span * RANGE_SLACK);
    set_digital(s, -edf_largest(p->header.width) - 1, edf_largest(p->header.width));
    return edf_calibrate(s) ? GSIG_OK
                            : FAIL(GSIG_ERROR_DATA, "%s: signal %s runs from %g to %g, which the format cannot express",
                                   w->name, s->label, t->low, t->high);
}

/* As many records as the input has, or fewer if it was not read to its end. */
static gsig_status count_records(edf_plan *p, const writer *w, const edf_signal *s, int64_t frames)
{
    const int64_t records = div_up(p->from->header.records, p->merged);
    const int64_t expected = edf_first_frame(p->from, records, s->samples);
    const int64_t slack = 1 + (int64_t)(w->parts->format.rate / gsig_source_format(w->parts->like)->rate);
    if (frames > expected + slack)
        return FAIL(GSIG_ERROR_INVALID, "%s: it was given more frames than its `like` has", w->name);
    p->header.records = records;
    while (edf_first_frame(p->from, p->header.records - 1, s->samples) >= frames)
        p->header.records--;
    return p->header.records <= EDF_MAX_NUMBER
               ? GSIG_OK
               : FAIL(GSIG_ERROR_UNSUPPORTED, "%s: the format holds at most %d records", w->name, EDF_MAX_NUMBER);
}

gsig_status edf_plan_end(edf_plan *p, const writer *w)
{
    edf_header *h = &p->header;
    const track *first = p->stash.tracks;
    if (!first->frames)
        return FAIL(GSIG_ERROR_DATA, "%s: there are no samples, and the format needs at least one", w->name);
    const edf_signal *s = h->signals;
    while (p->tracks[s - h->signals] != first)
        s++;
    TRY(p->from ? count_records(p, w, s, first->frames) : choose_record(p, w, first->frames));

    const int64_t padding = h->records * s->samples - first->frames;
    if (padding > 0)
        source_warn(w->like,
                    "%s holds whole records of %g s, so its last value is repeated for %" PRId64 " more frame%s",
                    w->name, h->duration, padding, padding > 1 ? "s" : "");
    for (int i = 0; i < h->n_signals; i++)
        if (p->tracks[i])
            TRY(fit_range(p, w, &h->signals[i], p->tracks[i]));
    return GSIG_OK;
}
