#include "pipeline/io/instrument/mseed_index.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define SCAN_SIZE (1 << 18) /* bytes read at a time for the index */
#define PEEK_SIZE (1 << 13) /* and for one run, as the next read may be for another */
#define MAX_SKIP  (1 << 16) /* bytes of other channels' records between two of a run */
#define MAX_GAP   (1 << 22) /* frames; after a longer one, the channel goes on as another trace */
#define SAME_RATE 1e-4      /* relative, between a channel's records */
#define SAME_GRID 0.02      /* of a period, between the sampling times of a part's traces */

/* The latest run of each channel so far, sorted by id. */
typedef struct open_runs {
    int64_t runs[MAX_SIGNALS];
    int count;
} open_runs;

/* Runs that do not meet. */
typedef struct faults {
    int64_t count, frames;
    const mseed_trace *first;
    int64_t first_frame;
} faults;

gsig_status mseed_next(mseed_file *f, int64_t *offset, size_t ahead, mseed_record *record)
{
    for (const int64_t end = f->view.input->size; *offset + MSEED_MIN_SIZE <= end; ++*offset) {
        const size_t size = (size_t)MIN(end - *offset, MSEED_HEADER_REACH);
        const uint8_t *bytes;
        TRY(view_at(&f->view, *offset, size, ahead, &bytes));
        if (mseed_parse(bytes, size, record))
            return GSIG_OK;
    }
    *offset = f->view.input->size;
    record->size = 0;
    return GSIG_OK;
}

gsig_status mseed_next_in_run(mseed_file *f, const mseed_run *run, int64_t *offset, mseed_record *record,
                              const uint8_t **bytes)
{
    for (;; *offset += record->size) {
        TRY(mseed_next(f, offset, PEEK_SIZE, record));
        if (*offset >= run->end_offset)
            return fail_changed(f->view.input->name);
        if (record->samples && !memcmp(&record->id, &run->head.id, sizeof(record->id)))
            return view_at(&f->view, *offset, (size_t)record->size, PEEK_SIZE, bytes);
    }
}

static bool same_rate(const mseed_record *a, const mseed_record *b)
{
    return fabs(a->rate / b->rate - 1) < SAME_RATE;
}

/* Periods from the end of one to the start of the other; 0 if that is within half of one, or the clock's tick. */
static double periods_between(const mseed_record *before, const mseed_record *after)
{
    const int64_t micros = after->start - before->end;
    const double periods = (double)micros * 1e-6 * before->rate;
    return fabs(periods) <= 0.5 || llabs(micros) <= MAX(before->tick, after->tick) ? 0 : periods;
}

/* Where the id is among the open runs, or belongs. */
static int find_open(const mseed_file *f, const open_runs *open, const mseed_id *id, bool *found)
{
    int low = 0, high = open->count;
    while (low < high) {
        const int middle = (low + high) / 2, order = memcmp(id, &f->runs[open->runs[middle]].head.id, sizeof(*id));
        *found = !order;
        if (*found)
            return middle;
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static gsig_status fail_too_many(const mseed_file *f)
{
    return FAIL(GSIG_ERROR_UNSUPPORTED, "%s: it has more than %d traces", f->view.input->name, MAX_SIGNALS);
}

static gsig_status add_run(mseed_file *f, const mseed_run *run)
{
    mseed_run *more = grow(f->runs, f->n_runs, sizeof(*more));
    if (!more)
        return fail_memory();
    f->runs = more;
    f->runs[f->n_runs++] = *run;
    return GSIG_OK;
}

static gsig_status add_record(mseed_file *f, open_runs *open, int64_t offset, const mseed_record *record)
{
    bool found = false;
    const int at = find_open(f, open, &record->id, &found);
    mseed_run *last = found ? &f->runs[open->runs[at]] : NULL;
    if (last && offset - last->end_offset <= MAX_SKIP && same_rate(&last->head, record) &&
        !periods_between(&last->head, record)) {
        last->head.end = record->end;
        last->end_offset = offset + record->size;
        last->samples += record->samples;
        return GSIG_OK;
    }
    if (!found && open->count == MAX_SIGNALS)
        return fail_too_many(f);
    if (!found)
        memmove(open->runs + at + 1, open->runs + at, (size_t)(open->count++ - at) * sizeof(*open->runs));
    open->runs[at] = f->n_runs;
    return add_run(f, &(mseed_run){ .head = *record,
                                    .appearance = last ? last->appearance : offset,
                                    .offset = offset,
                                    .end_offset = offset + record->size,
                                    .samples = record->samples });
}

static gsig_status find_runs(reader *r, mseed_file *f, open_runs *open)
{
    int64_t skipped = 0, first_skipped = 0;
    for (int64_t offset = 0; offset < r->input.size;) {
        const int64_t expected = offset;
        mseed_record record;
        TRY(mseed_next(f, &offset, SCAN_SIZE, &record));
        first_skipped = skipped ? first_skipped : expected;
        skipped += offset - expected;
        if (record.size > r->input.size - offset)
            reader_warn(r, "truncated: the last record takes %d bytes, but there are %" PRId64 "; it is left out",
                        record.size, r->input.size - offset);
        else if (record.size && record.samples)
            TRY(add_record(f, open, offset, &record));
        else if (record.size)
            f->n_notes++;
        offset += record.size;
    }
    if (skipped)
        reader_warn(r, "%" PRId64 " bytes, the first at %" PRId64 ", are in no sound record and are left out", skipped,
                    first_skipped);
    return f->n_runs ? GSIG_OK
                     : FAIL(GSIG_ERROR_DATA,
                            "%s: no whole miniSEED record has samples, in a known encoding that a "
                            "blockette 1000 gives",
                            r->input.name);
}

static int compare(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

static int by_channel_and_time(const void *left, const void *right)
{
    const mseed_run *a = left, *b = right;
    if (a->appearance != b->appearance)
        return compare(a->appearance, b->appearance);
    return a->head.start != b->head.start ? compare(a->head.start, b->head.start) : compare(a->offset, b->offset);
}

static void add_fault(faults *f, const mseed_trace *t, int64_t frame, int64_t frames)
{
    if (!f->count++) {
        f->first = t;
        f->first_frame = frame;
    }
    f->frames += frames;
}

static void warn_of(reader *r, const faults *f, const char *kind, const char *fate)
{
    if (f->count)
        reader_warn(r, "%" PRId64 " %s%s, %" PRId64 " sample%s in all, the first in %s after %.9g s: %s", f->count,
                    kind, f->count > 1 ? "s" : "", f->frames, f->frames > 1 ? "s" : "", f->first->name,
                    (double)f->first_frame / f->first->runs->head.rate, fate);
}

/* Each run is placed by the one that reaches furthest before it, so that a drifting clock makes no gaps. */
static gsig_status find_traces(reader *r, mseed_file *f)
{
    faults gaps = { 0 }, overlaps = { 0 };
    double shift = 0; /* periods */
    mseed_trace *t = NULL;
    const mseed_run *furthest = NULL;
    for (mseed_run *run = f->runs; run < f->runs + f->n_runs; run++) {
        double periods = furthest ? periods_between(&furthest->head, &run->head) : 0;
        if (!furthest || run->appearance != furthest->appearance || !same_rate(&t->runs->head, &run->head) ||
            periods > MAX_GAP) {
            if (f->n_traces == MAX_SIGNALS)
                return fail_too_many(f);
            t = &f->traces[f->n_traces];
            f->signals[f->n_traces++] = (file_signal){ .name = t->name, .unit = "", .rate = run->head.rate };
            *t = (mseed_trace){ .runs = run };
            mseed_name(&run->head.id, t->name);
            periods = 0;
        }
        run->frame = t->frames + llround(periods);
        shift = fmax(shift, fabs(periods - round(periods)));
        if (run->frame > t->frames)
            add_fault(&gaps, t, t->frames, run->frame - t->frames);
        if (run->frame < t->frames)
            add_fault(&overlaps, t, run->frame, MIN(t->frames - run->frame, run->samples));
        if (run->frame + run->samples > t->frames) {
            t->frames = run->frame + run->samples;
            furthest = run;
        }
        t->n_runs++;
    }
    warn_of(r, &gaps, "gap", "read as NaN");
    warn_of(r, &overlaps, "overlap", "the samples of the record that starts first are kept");
    if (shift > SAME_GRID)
        reader_warn(r, "samples after a gap or overlap are moved by up to %.2f of a period, to stay evenly spaced",
                    shift);
    return GSIG_OK;
}

/* From the start of one trace to that of another at its rate. */
static double frames_between(const mseed_trace *from, const mseed_trace *to)
{
    return (double)(to->runs->head.start - from->runs->head.start) * 1e-6 * from->runs->head.rate;
}

static bool shares_frames(const void *user, int first, int other)
{
    const mseed_trace *a = (const mseed_trace *)user + first, *b = (const mseed_trace *)user + other;
    const double lead = frames_between(a, b), whole = round(lead);
    return fabs(lead - whole) <= SAME_GRID && whole < (double)a->frames && -whole < (double)b->frames;
}

static void align_part(mseed_file *f, int first)
{
    int64_t earliest = 0;
    for (int i = first; i < f->n_traces; i++) {
        if (f->signals[i].part == f->signals[first].part) {
            f->traces[i].lead = llround(frames_between(&f->traces[first], &f->traces[i]));
            earliest = MIN(earliest, f->traces[i].lead);
        }
    }
    for (int i = first; i < f->n_traces; i++)
        if (f->signals[i].part == f->signals[first].part)
            f->traces[i].lead -= earliest;
}

gsig_status mseed_index(reader *r, mseed_file *f)
{
    f->view.input = &r->input;
    open_runs *open = calloc(1, sizeof(*open));
    const gsig_status status = open ? find_runs(r, f, open) : fail_memory();
    free(open);
    TRY(status);

    qsort(f->runs, (size_t)f->n_runs, sizeof(*f->runs), by_channel_and_time);
    const size_t most = (size_t)MIN(f->n_runs, MAX_SIGNALS);
    f->traces = calloc(most, sizeof(*f->traces));
    f->signals = calloc(most, sizeof(*f->signals));
    TRY(f->traces && f->signals ? find_traces(r, f) : fail_memory());

    TRY(signals_group(r, f->signals, f->n_traces, shares_frames, f->traces));
    for (int i = 0; i < f->n_traces; i++)
        if (f->signals[i].part != NO_PART && !f->signals[i].channel)
            align_part(f, i);
    return GSIG_OK;
}

void mseed_index_free(mseed_file *f)
{
    view_free(&f->view);
    free(f->runs);
    free(f->traces);
    free(f->signals);
}
