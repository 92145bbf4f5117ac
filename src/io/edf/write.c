/* Writes EDF and BDF, once all samples are in, since their range comes first. EDFlib writes only to a path, and only
 * continuous EDF+ with a header of its own making. */
#include "io/edf/plan.h"
#include "io/formats.h"
#include "io/source/source.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define WRITE_SIZE (1 << 18) /* bytes */

static gsig_status edf_open(writer *w)
{
    edf_plan *p = w->state;
    if (w->asked != GSIG_SAMPLE_AUTO && w->asked != (w->variant == 3 ? GSIG_SAMPLE_S24 : GSIG_SAMPLE_S16))
        return FAIL(GSIG_ERROR_INVALID, "%s: .edf holds only s16 samples, and .bdf only s24; leave out `sample_type`",
                    w->name);
    p->coarse_allowed = w->asked != GSIG_SAMPLE_AUTO;
    TRY(track_buffer_open(&p->track_buffer, w));
    return edf_plan_begin(p, w);
}

/* Frames within the input's breaks are not kept. */
static gsig_status edf_write(writer *w, const void *data, size_t count)
{
    edf_plan *p = w->state;
    if (!p->timeline)
        return track_buffer_write(&p->track_buffer, w->part, data, count);
    const track *t = track_buffer_track(&p->track_buffer, w->part, 0);
    const int64_t samples = llround(w->format.rate * p->header.duration), channels = w->format.channels;
    const double *values = data;
    for (int64_t left = (int64_t)count / channels, frames; left; left -= frames, values += frames * channels) {
        bool recorded;
        frames = edf_frames_alike(p->timeline, samples, t->frames, &recorded);
        frames = MIN(frames, left);
        TRY(recorded ? track_buffer_write(&p->track_buffer, w->part, values, (size_t)(frames * channels))
                     : track_buffer_skip(&p->track_buffer, w->part, frames));
    }
    return GSIG_OK;
}

static void repeat_last(uint8_t *at, const uint8_t *end, int width)
{
    for (; at < end; at++)
        *at = at[-width];
}

static gsig_status put_track(writer *w, const edf_signal *s, const edf_slot *slot, int64_t record, uint8_t *to)
{
    const edf_plan *p = w->state;
    const int width = p->header.width;
    const double base = s->base, scale = 1 / s->gain, blank = edf_blank(slot);
    const double high = edf_largest(slot->keeps_integers ? 3 : width), low = -high - 1;
    const uint8_t *end = to + s->samples * width;
    track *t = slot->track;
    int64_t frame = p->timeline ? edf_first_frame(p->timeline, record, s->samples) : record * s->samples, count;
    int64_t clipped = 0;
    for (frame = MIN(frame, t->frames - 1); to < end && frame < t->frames; frame += count) {
        const double *values;
        TRY(track_buffer_read(&p->track_buffer, t, frame, &values, &count));
        count = MIN(count, (end - to) / width);
        for (int64_t i = 0; i < count; i++, to += width) {
            const double step = ((values && !isnan(values[i]) ? values[i] : blank) - base) * scale;
            clipped += step < low - 1 || step > high + 1;
            edf_store(to, width, (int32_t)lrint(MIN(MAX(step, low), high)));
        }
    }
    w->clipped += clipped;
    repeat_last(to, end, width);
    return GSIG_OK;
}

/* Copies a signal of the input, as it is stored there. */
static gsig_status put_kept(const edf_plan *p, const edf_signal *s, const edf_signal *from, int64_t record, uint8_t *to)
{
    const edf_header *in = &p->from->header;
    const int width = p->header.width;
    const uint8_t *end = to + s->samples * width, *bytes;
    if (s->annotations) {
        TRY(edf_samples(p->from, record, from, 0, from->samples, &bytes));
        memcpy(to, bytes, (size_t)(from->samples * in->width));
        return GSIG_OK;
    }
    const int64_t total = in->records * from->samples;
    for (int64_t sample = MIN(record * s->samples, total - 1), count; to < end && sample < total; sample += count) {
        const int64_t first = sample % from->samples;
        count = MIN(from->samples - first, (end - to) / width);
        TRY(edf_samples(p->from, sample / from->samples, from, first, count, &bytes));
        for (int64_t i = 0; i < count; i++, to += width)
            edf_store(to, width, edf_load(bytes + i * in->width, in->width));
    }
    repeat_last(to, end, width);
    return GSIG_OK;
}

static gsig_status put_record(writer *w, int64_t record, uint8_t *to)
{
    edf_plan *p = w->state;
    const edf_header *h = &p->header;
    memset(to, 0, (size_t)h->record_size);
    for (int i = 0; i < h->n_signals; i++) {
        const edf_signal *s = &h->signals[i];
        const edf_slot *slot = &p->slots[i];
        if (slot->track)
            TRY(put_track(w, s, slot, record, to + s->offset));
        else if (slot->from)
            TRY(put_kept(p, s, slot->from, record, to + s->offset));
        else
            edf_lists_fill(&p->lists, (double)record * h->duration, (char *)to + s->offset,
                           (size_t)(s->samples * h->width));
    }
    return GSIG_OK;
}

static gsig_status write_records(writer *w, uint8_t *buffer, int64_t capacity)
{
    const edf_plan *p = w->state;
    const edf_header *h = &p->header;
    for (int64_t first = 0; first < h->records; first += capacity) {
        const int64_t count = MIN(capacity, h->records - first);
        for (int64_t i = 0; i < count; i++)
            TRY(put_record(w, first + i, buffer + i * h->record_size));
        TRY(gsig_output_write(w->output, buffer, (size_t)(count * h->record_size)));
    }
    return GSIG_OK;
}

static gsig_status edf_finish(writer *w)
{
    edf_plan *p = w->state;
    TRY(track_buffer_end(&p->track_buffer));
    TRY(edf_plan_end(p, w));
    TRY(edf_write_header(w->output, &p->header));

    const int64_t capacity = div_up(WRITE_SIZE, p->header.record_size);
    uint8_t *buffer = malloc((size_t)(capacity * p->header.record_size));
    const gsig_status status = buffer ? write_records(w, buffer, capacity) : fail_memory();
    free(buffer);
    return status;
}

static void edf_close(writer *w)
{
    edf_plan *p = w->state;
    track_buffer_close(&p->track_buffer);
    free(p->header.signals);
    free(p->slots);
    free(p->lists.text);
}

/* All signals in a file must start and end together, which is known only for the parts of an EDF or BDF input. */
static bool edf_takes_parts(gsig_source *like)
{
    return source_reader(like, &reader_edf);
}

const writer_class writer_edf = {
    .state_size = sizeof(edf_plan),
    .defers = true,
    .open = edf_open,
    .write = edf_write,
    .finish = edf_finish,
    .close = edf_close,
    .takes_parts = edf_takes_parts,
};
