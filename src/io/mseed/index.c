#include "io/mseed/index.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define SCAN_SIZE (1 << 18) /* bytes read at a time for the index */
#define PEEK_SIZE (1 << 13) /* bytes read at a time within a run, as the next read may be for another run */
#define MAX_SKIP  (1 << 16) /* the most bytes of other channels' records between two records of a run */
#define MAX_GAP   (1 << 22) /* frames; after a longer gap, the channel continues as another trace */
#define SAME_RATE 1e-4      /* relative, between a channel's records */
#define SAME_GRID 0.02      /* the fraction of a period allowed between the sampling times of a part's traces */

/* The latest run of each channel so far, sorted by id. */
typedef struct open_runs {
    int64_t runs[MAX_SIGNALS];
    int count;
} open_runs;

/* A tally of gaps or overlaps between runs. */
typedef struct faults {
    int64_t count, frames;
    const mseed_trace *first;
    double first_time; /* seconds into that trace */
} faults;

gsig_status mseed_next(mseed_file *f, int64_t *offset, size_t ahead, mseed_record *record)
{
    for (const int64_t end = f->view.input->size; *offset + MSEED_MIN_SIZE <= end; ++*offset) {
        const size_t size = (size_t)MIN(end - *offset, MSEED_HEADER_REACH);
        const uint8_t *bytes;
        TRY(file_view_at(&f->view, *offset, size, ahead, &bytes));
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
            return file_view_at(&f->view, *offset, (size_t)record->size, PEEK_SIZE, bytes);
    }
}

static bool same_rate(const mseed_record *a, const mseed_record *b)
{
    return fabs(a->rate / b->rate - 1) < SAME_RATE;
}

/* Sample periods from the end of `before` to the start of `after`; 0 if within half a period, or within the clock's
 * tick. */
static double periods_between(const mseed_record *before, const mseed_record *after)
{
    const int64_t micros = after->start - before->end;
    const double periods = (double)micros * 1e-6 * before->rate;
    return fabs(periods) <= 0.5 || llabs(micros) <= MAX(before->tick, after->tick) ? 0 : periods;
}

/* Whether the record starts and ends where the run's own start and rate put those samples. */
static bool extends(const mseed_run *run, const mseed_record *record)
{
    const double period = 1e6 / run->head.rate;
    const double slack = fmax(MSEED_RUN_TOLERANCE * period, MAX(run->head.tick, record->tick));
    return fabs((double)(record->start - run->head.start) - (double)run->samples * period) <= slack &&
           fabs((double)(record->end - run->head.start) - (double)(run->samples + record->samples) * period) <= slack &&
           same_rate(&run->head, record);
}

/* The index of the id among the open runs, or where to insert it. */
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
    if (last && offset - last->end_offset <= MAX_SKIP && extends(last, record)) {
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

/* Whether the bytes are the control headers of a full SEED volume, or the noise records that pad a stream. */
static gsig_status is_filler(mseed_file *f, int64_t begin, int64_t end, bool *filler)
{
    *filler = (end - begin) % MSEED_MIN_SIZE == 0;
    for (int64_t at = begin; at < end && *filler; at += MSEED_MIN_SIZE) {
        const uint8_t *bytes;
        TRY(file_view_at(&f->view, at, MSEED_MIN_SIZE, PEEK_SIZE, &bytes));
        *filler = (at > begin || mseed_control_type(bytes)) && !memchr(bytes, 0, MSEED_MIN_SIZE);
    }
    return GSIG_OK;
}

static gsig_status find_runs(reader *r, mseed_file *f, open_runs *open)
{
    int64_t skipped = 0, first_skipped = 0;
    for (int64_t offset = 0; offset < r->input.size;) {
        const int64_t expected = offset;
        mseed_record record;
        TRY(mseed_next(f, &offset, SCAN_SIZE, &record));
        bool filler;
        TRY(is_filler(f, expected, offset, &filler));
        first_skipped = skipped ? first_skipped : expected;
        skipped += filler ? 0 : offset - expected;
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
        reader_warn(r, "%" PRId64 " bytes, the first at %" PRId64 ", are in no valid record and are left out", skipped,
                    first_skipped);
    return f->n_runs
               ? GSIG_OK
               : FAIL(GSIG_ERROR_DATA,
                      "%s: no complete miniSEED record has samples and a blockette 1000 that names a known encoding",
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

static void add_fault(faults *f, const mseed_trace *t, int64_t micros, int64_t frames)
{
    if (!f->count++) {
        f->first = t;
        f->first_time = (double)(micros - t->runs->head.start) * 1e-6;
    }
    f->frames += frames;
}

static void warn_of(reader *r, const faults *f, const char *kind, const char *fate)
{
    if (f->count)
        reader_warn(r, "%" PRId64 " %s%s, %" PRId64 " sample%s in all, the first in %s after %.9g s: %s", f->count,
                    kind, f->count > 1 ? "s" : "", f->frames, f->frames > 1 ? "s" : "", f->first->name, f->first_time,
                    fate);
}

/* Numbers the run's samples after those of `before`, which reaches furthest so far. */
static void join(mseed_run *run, const mseed_run *before, double periods)
{
    const double span = (double)(before->head.end - before->head.start) * 1e-6;
    const bool leap_second = (double)before->samples / before->head.rate - span > 0.5 + 0.1 / before->head.rate;
    run->gap = MAX(llround(periods), 0);
    run->repeated = MIN(MAX(-llround(periods), 0), run->samples);
    run->first = before->first + before->samples - run->repeated;
    run->follows = !periods && !leap_second;
}

static gsig_status find_traces(reader *r, mseed_file *f)
{
    faults gaps = { 0 }, overlaps = { 0 };
    mseed_trace *t = NULL;
    const mseed_run *furthest = NULL;
    for (mseed_run *run = f->runs; run < f->runs + f->n_runs; run++) {
        const double periods = furthest ? periods_between(&furthest->head, &run->head) : 0;
        if (furthest && run->appearance == furthest->appearance && same_rate(&t->runs->head, &run->head) &&
            periods <= MAX_GAP) {
            join(run, furthest, periods);
        } else if (f->n_traces == MAX_SIGNALS) {
            return fail_too_many(f);
        } else {
            t = &f->traces[f->n_traces++];
            *t = (mseed_trace){ .runs = run, .segments = f->segments + (run - f->runs) };
            mseed_name(&run->head.id, t->name);
        }
        if (furthest && run->gap)
            add_fault(&gaps, t, furthest->head.end, run->gap);
        if (run->repeated)
            add_fault(&overlaps, t, run->head.start, run->repeated);
        if (run->repeated < run->samples)
            furthest = run;
        t->n_runs++;
    }
    warn_of(r, &gaps, "gap", "read as NaN");
    warn_of(r, &overlaps, "overlap", "the samples of the record that starts first are kept");
    return GSIG_OK;
}

/* Frames from the start of trace `from` to the start of trace `to`, at the rate of `from`. */
static double frames_between(const mseed_trace *from, const mseed_trace *to)
{
    return (double)(to->runs->head.start - from->runs->head.start) * 1e-6 * from->rate[FRAMES_ON_GRID];
}

static bool shares_grid(const void *user, int first, int other)
{
    const mseed_trace *a = (const mseed_trace *)user + first, *b = (const mseed_trace *)user + other;
    const double lead = frames_between(a, b), whole = round(lead);
    return fabs(lead - whole) <= SAME_GRID && whole < (double)a->frames[FRAMES_ON_GRID] &&
           -whole < (double)b->frames[FRAMES_ON_GRID];
}

static void align_part(mseed_file *f, int first)
{
    const file_signal *signals = f->signals[FRAMES_ON_GRID];
    int64_t earliest = 0;
    for (int i = first; i < f->n_traces; i++) {
        if (signals[i].part == signals[first].part) {
            f->traces[i].lead[FRAMES_ON_GRID] = llround(frames_between(&f->traces[first], &f->traces[i]));
            earliest = MIN(earliest, f->traces[i].lead[FRAMES_ON_GRID]);
        }
    }
    for (int i = first; i < f->n_traces; i++)
        if (signals[i].part == signals[first].part)
            f->traces[i].lead[FRAMES_ON_GRID] -= earliest;
}

static gsig_status group(const reader *r, mseed_file *f, frame_layout layout, signals_share_fn shares)
{
    static const role_verdict seismic = { .role = GSIG_ROLE_SIGNAL, .reason = "it is a miniSEED trace" };
    if (!f->signals[layout] && !(f->signals[layout] = calloc((size_t)f->n_traces, sizeof(file_signal))))
        return fail_memory();
    for (int i = 0; i < f->n_traces; i++)
        f->signals[layout][i] = (file_signal){
            .name = f->traces[i].name, .unit = "", .rate = f->traces[i].rate[layout], .verdict = seismic
        };
    return signals_group(r, f->signals[layout], f->n_traces, shares, f->traces);
}

/* The writer gives each trace its own times, so traces with no gap need only be of one length. */
static bool shares_length(const void *user, int first, int other)
{
    const mseed_trace *a = (const mseed_trace *)user + first, *b = (const mseed_trace *)user + other;
    return a->n_segments == 1 && b->n_segments == 1 && a->segments->samples == b->segments->samples;
}

static bool shares_span(const void *user, int first, int other)
{
    const mseed_trace *a = (const mseed_trace *)user + first, *b = (const mseed_trace *)user + other;
    return a->lead[FRAMES_ON_GRID] == b->lead[FRAMES_ON_GRID] && a->frames[FRAMES_ON_GRID] == b->frames[FRAMES_ON_GRID];
}

gsig_status mseed_lay_out(const reader *r, mseed_file *f)
{
    for (int i = 0; i < f->n_traces && r->layout == FRAMES_NATIVE; i++)
        mseed_place_natively(&f->traces[i], r->longest_gap);
    TRY(group(r->whole, f, r->layout, r->layout == FRAMES_NATIVE ? shares_length : shares_span));
    for (int i = 0; i < f->n_traces && r->layout == FRAMES_NATIVE; i++)
        for (int64_t k = 0; k < f->traces[i].n_segments; k++)
            f->signals[FRAMES_NATIVE][i].cut += MAX(f->traces[i].segments[k].gap - r->longest_gap, 0);
    return GSIG_OK;
}

gsig_status mseed_index(reader *r, mseed_file *f)
{
    f->view.input = &r->input;
    open_runs *open = calloc(1, sizeof(*open));
    const gsig_status status = open ? find_runs(r, f, open) : fail_memory();
    free(open);
    TRY(status);

    qsort(f->runs, (size_t)f->n_runs, sizeof(*f->runs), by_channel_and_time);
    f->traces = calloc((size_t)MIN(f->n_runs, MAX_SIGNALS), sizeof(*f->traces));
    f->segments = calloc((size_t)f->n_runs, sizeof(*f->segments));
    TRY(f->traces && f->segments ? find_traces(r, f) : fail_memory());
    mseed_fit_clocks(f->traces, f->n_traces);

    TRY(group(r, f, FRAMES_ON_GRID, shares_grid));
    for (int i = 0; i < f->n_traces; i++)
        if (f->signals[FRAMES_ON_GRID][i].part != NO_PART && !f->signals[FRAMES_ON_GRID][i].channel)
            align_part(f, i);
    return GSIG_OK;
}

void mseed_index_free(mseed_file *f)
{
    file_view_free(&f->view);
    free(f->runs);
    free(f->segments);
    free(f->traces);
    for (int layout = 0; layout < FRAME_LAYOUTS; layout++)
        free(f->signals[layout]);
}
