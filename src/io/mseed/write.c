/* Writes miniSEED 2, one trace after another. NaN becomes a gap between records. */
#include "io/formats.h"
#include "io/mseed/index.h"
#include "io/recording/track_buffer.h"
#include "io/source/source.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define SAME_RATE 1e-9 /* relative */
#define NEAR_RATE 1e-6
#define EARLIEST  (-2145916799.0) /* Unix seconds: 1902 to 2100, in which readers can tell the byte order */
#define LATEST    4133980800.0
#define SCAN_SIZE (1 << 18) /* bytes */

typedef struct mseed_writer {
    track_buffer track_buffer;
    mseed_file *from; /* NULL, or the input */
    frame_layout layout;
    int encoding;
    int64_t sequence; /* records made so far */
} mseed_writer;

/* Frames `first` to `end` of a track, which are evenly spaced. */
typedef struct stretch {
    int64_t first, end;
    double time; /* of frame `first`, in seconds from the start of its trace */
    double rate;
} stretch;

/* Makes a record, and reads its header back, since libmseed silently stores the nearest rate that it can. */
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
    const mseed_record record = { .id = { "XX", "X", "", "XXX" },
                                  .quality = 'D',
                                  .encoding = MSEED_FLOAT64,
                                  .samples = 1,
                                  .rate = part->format.rate };
    uint8_t bytes[MSEED_PACKED_SIZE];
    double rate;
    TRY(encode(w, &record, &(double){ 0 }, bytes, &rate));
    const mseed_writer *m = w->state;
    if (!m->from && fabs(rate / record.rate - 1) > SAME_RATE)
        source_warn(w->origin,
                    "miniSEED cannot express the exact rate, so %s has the nearest rate that it can, %.12g Hz", w->name,
                    rate);
    return GSIG_OK;
}

static gsig_status mseed_open(writer *w)
{
    static const int encodings[] = { [GSIG_SAMPLE_AUTO] = MSEED_FLOAT64,
                                     [GSIG_SAMPLE_S16] = MSEED_INT16,
                                     [GSIG_SAMPLE_S32] = MSEED_INT32,
                                     [GSIG_SAMPLE_F32] = MSEED_FLOAT32,
                                     [GSIG_SAMPLE_F64] = MSEED_FLOAT64 };
    mseed_writer *m = w->state;
    if (!(m->encoding = encodings[w->asked]))
        return FAIL(GSIG_ERROR_INVALID, "%s: miniSEED has no 24-bit samples; the types are s16, s32, f32 and f64",
                    w->name);
    const reader *r = source_reader(w->like, &reader_mseed);
    if (r && r->params.channel == GSIG_AUTO) {
        m->from = mseed_file_of(r);
        m->layout = r->layout;
    }
    for (int part = 0; part < w->n_parts; part++)
        TRY(check_rate(w, &w->parts[part]));
    return track_buffer_open(&m->track_buffer, w);
}

static gsig_status mseed_write(writer *w, const void *data, size_t count)
{
    return track_buffer_write(&((mseed_writer *)w->state)->track_buffer, w->part, data, count);
}

/* Integers are counts, and are not scaled as PCM is. */
static void round_counts(writer *w, int encoding, double *values, int count)
{
    const double most = encoding == MSEED_INT16 ? INT16_MAX : INT32_MAX;
    for (int i = 0; i < count && encoding < MSEED_FLOAT32; i++) {
        const double whole = rint(values[i]);
        values[i] = fmin(fmax(whole, -most - 1), most);
        w->clipped += values[i] != whole;
    }
}

/* `head` has the trace's start, and the values end before frame `end`. */
static gsig_status put_record(writer *w, const mseed_record *head, const stretch *s, double *values, int count,
                              int64_t end)
{
    mseed_writer *m = w->state;
    const double seconds = s->time + (double)(end - count - s->first) / s->rate;
    if ((double)head->start / 1e6 + seconds >= LATEST)
        return FAIL(GSIG_ERROR_UNSUPPORTED, "%s: the samples run past the year 2100, where the format ends", w->name);
    mseed_record record = *head;
    record.start += llround(seconds * 1e6);
    record.rate = s->rate;
    record.encoding = m->encoding;
    record.samples = count;
    round_counts(w, m->encoding, values, count);
    uint8_t bytes[MSEED_PACKED_SIZE];
    TRY(encode(w, &record, values, bytes, &(double){ 0 }));
    m->sequence++;
    return gsig_output_write(w->output, bytes, sizeof(bytes));
}

static gsig_status put_stretch(writer *w, const mseed_record *head, track *t, const stretch *s)
{
    const mseed_writer *m = w->state;
    const int capacity = MSEED_PACKED_DATA / mseed_encoding_width(m->encoding);
    const int64_t end = MIN(s->end, t->frames);
    double held[MSEED_PACKED_DATA / sizeof(int16_t)];
    int n_held = 0;
    for (int64_t first = s->first, count; first < end; first += count) {
        const double *values;
        TRY(track_buffer_read(&m->track_buffer, t, first, &values, &count));
        for (int64_t frame = first; values && frame < MIN(first + count, end); frame++) { /* NaN precedes a hole */
            const bool sound = isfinite(held[n_held] = values[frame - first]);
            n_held += sound;
            if (n_held && (!sound || n_held == capacity || frame + 1 == end)) {
                TRY(put_record(w, head, s, held, n_held, frame + sound));
                n_held = 0;
            }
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
        TRY(file_view_at(&f->view, offset, (size_t)record.size, SCAN_SIZE, &bytes));
        TRY(gsig_output_write(w->output, bytes, (size_t)record.size));
        left--;
    }
    return GSIG_OK;
}

/* The output's first frame at or after a frame of the input. */
static int64_t frame_after(int64_t frame, double ratio)
{
    return (int64_t)ceil((double)frame * ratio - 1e-6);
}

/* A trace keeps its own start, end and segments, whatever the other traces of its part have. */
static gsig_status put_trace(writer *w, const mseed_trace *trace, track *t)
{
    const writer_part *part = t->part;
    const frame_layout layout = ((const mseed_writer *)w->state)->layout;
    const gsig_format *in = gsig_source_format(part->like);
    /* `speed` is 1 unless --rate was given. */
    const double ratio = part->format.rate / in->rate, speed = in->rate / trace->rate[layout];
    const int64_t lead = trace->lead[layout], end = lead + trace->frames[layout];
    for (const mseed_segment *s = trace->segments, *last = s + trace->n_segments - 1; s <= last; s++) {
        const mseed_place *place = &s->place[layout];
        const int64_t first = lead + mseed_frame_of(place, 0);
        const int64_t next = s < last ? lead + mseed_frame_of(&s[1].place[layout], 0) : end;
        const double pace = s->rate * place->step / trace->rate[layout];
        stretch out = { .first = frame_after(first, ratio),
                        .end = next == in->length ? t->frames : frame_after(next, ratio),
                        .rate = part->format.rate * pace };
        out.time = s->time / speed + ((double)out.first - (double)first * ratio) / out.rate;
        TRY(put_stretch(w, &trace->runs->head, t, &out));
    }
    return GSIG_OK;
}

static gsig_status follow_input(writer *w, mseed_file *f)
{
    const mseed_writer *m = w->state;
    for (int i = 0; i < f->n_traces; i++) {
        track *t = track_buffer_find(&m->track_buffer, w, &f->signals[m->layout][i]);
        if (t)
            TRY(put_trace(w, &f->traces[i], t));
        else
            TRY(copy_trace(w, f, &f->traces[i]));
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

/* Makes an id from a name. A name that is not "NET.STA.LOC.CHA" gives the station its first letters, and the signal's
 * number keeps ids distinct. */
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

static gsig_status put_channel(writer *w, track *t, int number)
{
    const writer_part *part = t->part;
    gsig_source *origin = part->like ? part->like : w->origin;
    const double start = origin ? gsig_source_describe(origin)->start_time : NAN;
    const bool dated = start >= EARLIEST && start < LATEST;
    if (!dated && !isnan(start))
        source_warn(origin, "the start time is left out of %s, whose format holds only the years from 1902 to 2100",
                    w->name);
    const mseed_record head = { .id = make_id(t->channel.info.name, number),
                                .quality = 'D',
                                .start = dated ? llround(start * 1e6) : 0 };
    return put_stretch(w, &head, t, &(stretch){ .end = t->frames, .rate = part->format.rate });
}

static gsig_status start_afresh(writer *w)
{
    const mseed_writer *m = w->state;
    if (w->n_parts == 1) {
        for (int channel = 0; channel < w->format.channels; channel++)
            TRY(put_channel(w, track_buffer_track(&m->track_buffer, 0, channel), channel + 1));
        return GSIG_OK;
    }
    const file_signal *signals = source_signals(w->like);
    for (int i = 0, number = 1; i < gsig_source_describe(w->like)->channels; i++) {
        track *t = track_buffer_find(&m->track_buffer, w, &signals[i]);
        if (t)
            TRY(put_channel(w, t, number++));
    }
    return GSIG_OK;
}

static gsig_status mseed_finish(writer *w)
{
    mseed_writer *m = w->state;
    TRY(track_buffer_end(&m->track_buffer));
    TRY(m->from ? follow_input(w, m->from) : start_afresh(w));
    if (!output_size(w->output))
        return FAIL(GSIG_ERROR_DATA, "%s: there are no samples, and the format needs at least one", w->name);
    return GSIG_OK;
}

static void mseed_close(writer *w)
{
    track_buffer_close(&((mseed_writer *)w->state)->track_buffer);
}

static bool mseed_takes_parts(gsig_source *like)
{
    return source_signals(like);
}

const writer_class writer_mseed = {
    .state_size = sizeof(mseed_writer),
    .defers = true,
    .open = mseed_open,
    .write = mseed_write,
    .finish = mseed_finish,
    .close = mseed_close,
    .takes_parts = mseed_takes_parts,
};
