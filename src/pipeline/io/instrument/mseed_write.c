/* Writes miniSEED 2, one trace after another, as doubles. NaN becomes a gap between records. */
#include "pipeline/io/instrument/formats.h"
#include "pipeline/io/instrument/mseed_index.h"
#include "pipeline/io/instrument/stash.h"
#include "pipeline/source.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define SAME_RATE 1e-9 /* relative */
#define NEAR_RATE 1e-6
#define EARLIEST  (-2145916799.0) /* Unix seconds: 1902 to 2100, in which readers can tell the byte order */
#define LATEST    4133980800.0
#define SCAN_SIZE (1 << 18) /* bytes */

typedef struct mseed_writer {
    stash stash;
    mseed_file *from; /* NULL, or the input */
    int64_t sequence; /* records made so far */
} mseed_writer;

/* Makes a record, and reads its header back, since libmseed puts in the nearest that it can without a word. */
static gsig_status encode(const writer *w, const mseed_record *record, const double *values, uint8_t *bytes,
                          double *rate)
{
    const mseed_writer *m = w->state;
    mseed_record made;
    if (!mseed_encode(record, m->sequence, values, bytes) || !mseed_parse(bytes, MSEED_PACKED_SIZE, &made) ||
        !(fabs(made.rate / record->rate - 1) <= NEAR_RATE))
        return FAIL(GSIG_ERROR_UNSUPPORTED, "%s: the format cannot express a rate of %.12g Hz; resample, or write .npy",
                    w->name, record->rate);
    *rate = made.rate;
    return GSIG_OK;
}

static gsig_status check_rate(const writer *w, const writer_part *part)
{
    const mseed_record record = {
        .id = { "XX", "X", "", "XXX" }, .quality = 'D', .samples = 1, .rate = part->format.rate
    };
    uint8_t bytes[MSEED_PACKED_SIZE];
    double rate;
    TRY(encode(w, &record, &(double){ 0 }, bytes, &rate));
    if (fabs(rate / record.rate - 1) > SAME_RATE)
        source_warn(w->origin, "%s has the nearest rate that it can, %.12g Hz", w->name, rate);
    return GSIG_OK;
}

static gsig_status mseed_open(writer *w)
{
    mseed_writer *m = w->state;
    const reader *r = source_reader(w->like, &reader_mseed);
    if (r && r->params.channel == GSIG_AUTO)
        m->from = mseed_file_of(r);
    for (int part = 0; part < w->n_parts; part++)
        TRY(check_rate(w, &w->parts[part]));
    return stash_open(&m->stash, w);
}

static gsig_status mseed_write(writer *w, const void *data, size_t count)
{
    return stash_write(&((mseed_writer *)w->state)->stash, w->part, data, count);
}

/* `head` has the time of frame 0, and the values end before `end`. */
static gsig_status put_record(writer *w, const mseed_record *head, const double *values, int count, int64_t end)
{
    mseed_writer *m = w->state;
    const double seconds = (double)(end - count) / head->rate;
    if ((double)head->start / 1e6 + seconds >= LATEST)
        return FAIL(GSIG_ERROR_UNSUPPORTED, "%s: the samples run past the year 2100, where the format ends", w->name);
    mseed_record record = *head;
    record.start += llround(seconds * 1e6);
    record.samples = count;
    uint8_t bytes[MSEED_PACKED_SIZE];
    TRY(encode(w, &record, values, bytes, &(double){ 0 }));
    m->sequence++;
    return gsig_output_write(w->output, bytes, sizeof(bytes));
}

/* Frames `first` to `end` of a track. */
static gsig_status put_track(writer *w, const mseed_record *head, track *t, int64_t first, int64_t end)
{
    const mseed_writer *m = w->state;
    double held[MSEED_PACKED_SAMPLES];
    const double *values = NULL;
    int n_held = 0;
    end = MIN(end, t->frames);
    for (int64_t frame = first, count = 0; frame < end; frame++, count--) {
        if (!count)
            TRY(stash_read(&m->stash, t, frame, &values, &count));
        const bool sound = isfinite(held[n_held] = *values++);
        n_held += sound;
        if (n_held && (!sound || n_held == MSEED_PACKED_SAMPLES || frame + 1 == end)) {
            TRY(put_record(w, head, held, n_held, frame + sound));
            n_held = 0;
        }
    }
    return GSIG_OK;
}

static gsig_status copy_trace(writer *w, mseed_file *f, const mseed_trace *t)
{
    for (const mseed_run *run = t->runs; run < t->runs + t->n_runs; run++) {
        mseed_record record;
        for (int64_t offset = run->offset; offset < run->end_offset; offset += record.size) {
            const uint8_t *bytes;
            TRY(mseed_next_in_run(f, run, &offset, &record, &bytes));
            TRY(gsig_output_write(w->output, bytes, (size_t)record.size));
        }
    }
    return GSIG_OK;
}

static gsig_status copy_notes(writer *w, mseed_file *f)
{
    mseed_record record;
    for (int64_t offset = 0, left = f->n_notes; left; offset += record.size) {
        TRY(mseed_next(f, &offset, SCAN_SIZE, &record));
        if (!record.size)
            break;
        if (record.samples)
            continue;
        const uint8_t *bytes;
        TRY(view_at(&f->view, offset, (size_t)record.size, SCAN_SIZE, &bytes));
        TRY(gsig_output_write(w->output, bytes, (size_t)record.size));
        left--;
    }
    return GSIG_OK;
}

/* A trace keeps its own start and end, whatever the others of its part have. */
static gsig_status put_trace(writer *w, const mseed_trace *trace, const writer_part *part, track *t)
{
    const double rate = gsig_source_format(part->like)->rate, ratio = part->format.rate / rate;
    mseed_record head = trace->runs->head;
    head.start -= llround((double)trace->lead / rate * 1e6);
    head.rate = part->format.rate;
    const bool last = trace->lead + trace->frames == gsig_source_format(part->like)->length;
    return put_track(w, &head, t, (int64_t)ceil((double)trace->lead * ratio - 1e-6),
                     last ? t->frames : (int64_t)ceil((double)(trace->lead + trace->frames) * ratio - 1e-6));
}

static gsig_status follow_input(writer *w, mseed_file *f)
{
    const mseed_writer *m = w->state;
    for (int i = 0; i < f->n_traces; i++) {
        const file_signal *s = &f->signals[i];
        const int part = s->part - source_params(w->parts->like)->part;
        if (s->part == NO_PART || part < 0 || part >= w->n_parts)
            TRY(copy_trace(w, f, &f->traces[i]));
        else
            TRY(put_trace(w, &f->traces[i], &w->parts[part], stash_track(&m->stash, part, s->channel)));
    }
    return copy_notes(w, f);
}

static bool is_code(char c)
{
    return (c >= 'A' && c <= 'Z') || (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9');
}

/* Reads a code of "NET.STA.LOC.CHA" and the character that must follow it. Returns the rest, or NULL. */
static const char *take_code(const char *name, char *code, size_t size, char after)
{
    for (size_t i = 0; name && i < size - 1 && (is_code(*name) || *name == '-'); i++)
        code[i] = *name++;
    return name && *name == after ? name + 1 : NULL;
}

/* Any other name gives the station its first letters, and the signal's number keeps ids apart. */
static mseed_id make_id(const char *name, int number)
{
    mseed_id id = { 0 };
    const char *rest = take_code(name, id.network, sizeof(id.network), '.');
    rest = take_code(rest, id.station, sizeof(id.station), '.');
    rest = take_code(rest, id.location, sizeof(id.location), '.');
    if (take_code(rest, id.channel, sizeof(id.channel), 0))
        return id;

    id = (mseed_id){ .network = "XX", .station = "X" };
    for (size_t i = 0; *name && i < sizeof(id.station) - 1; name++)
        if (is_code(*name))
            id.station[i++] = (char)(*name >= 'a' ? *name - 'a' + 'A' : *name);
    if (number >= 1000)
        snprintf(id.location, sizeof(id.location), "%02u", (unsigned)number / 1000 % 100);
    snprintf(id.channel, sizeof(id.channel), "%03u", (unsigned)number % 1000);
    return id;
}

static gsig_status put_channel(writer *w, int part, int channel, int number)
{
    const mseed_writer *m = w->state;
    gsig_source *like = w->parts[part].like, *origin = like ? like : w->origin;
    const double start = origin ? gsig_source_describe(origin)->start_time : NAN;
    const bool dated = start >= EARLIEST && start < LATEST;
    if (!dated && !isnan(start))
        source_warn(origin, "its start is left out of %s, whose years run from 1902 to 2100", w->name);
    const mseed_record head = { .id = make_id(like ? gsig_source_channel(like, channel)->name : "", number),
                                .quality = 'D',
                                .rate = w->parts[part].format.rate,
                                .start = dated ? llround(start * 1e6) : 0 };
    return put_track(w, &head, stash_track(&m->stash, part, channel), 0, INT64_MAX);
}

static gsig_status start_afresh(writer *w)
{
    if (w->n_parts == 1) {
        for (int channel = 0; channel < w->format.channels; channel++)
            TRY(put_channel(w, 0, channel, channel + 1));
        return GSIG_OK;
    }
    const file_signal *signals = source_signals(w->like);
    for (int i = 0, number = 1; i < gsig_source_describe(w->like)->channels; i++)
        if (signals[i].part != NO_PART)
            TRY(put_channel(w, signals[i].part, signals[i].channel, number++));
    return GSIG_OK;
}

static gsig_status mseed_finish(writer *w)
{
    mseed_writer *m = w->state;
    TRY(stash_end(&m->stash));
    TRY(m->from ? follow_input(w, m->from) : start_afresh(w));
    if (!output_size(w->output))
        return FAIL(GSIG_ERROR_DATA, "%s: there are no samples, and the format needs at least one", w->name);
    return GSIG_OK;
}

static void mseed_close(writer *w)
{
    stash_close(&((mseed_writer *)w->state)->stash);
}

static bool mseed_takes_parts(gsig_source *like)
{
    return source_signals(like);
}

const writer_class writer_mseed = {
    .state_size = sizeof(mseed_writer),
    .open = mseed_open,
    .write = mseed_write,
    .finish = mseed_finish,
    .close = mseed_close,
    .takes_parts = mseed_takes_parts,
};
