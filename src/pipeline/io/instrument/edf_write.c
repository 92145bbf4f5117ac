/* Writes EDF and BDF, once all samples are in, since their range comes first. EDFlib writes only to a path, and only
 * continuous EDF+ with a header of its own making. */
#include "pipeline/io/instrument/edf_plan.h"
#include "pipeline/io/instrument/formats.h"
#include "pipeline/source.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WRITE_SIZE (1 << 18) /* bytes */
#define TEXT_END   '\x14'    /* follows the time of a list of annotations, and each text in it; NUL follows the list */

static gsig_status edf_open(writer *w)
{
    edf_plan *p = w->state;
    TRY(stash_open(&p->stash, w));
    return edf_plan_begin(p, w);
}

static gsig_status edf_write(writer *w, const void *data, size_t count)
{
    return stash_write(&((edf_plan *)w->state)->stash, w->part, data, count);
}

static void repeat_last(uint8_t *at, const uint8_t *end, int width)
{
    for (; at < end; at++)
        *at = at[-width];
}

static gsig_status put_track(const edf_plan *p, const edf_signal *s, track *t, int64_t record, uint8_t *to)
{
    const int width = p->header.width;
    const double base = s->base, scale = 1 / s->gain, high = edf_largest(width), low = -high - 1;
    const uint8_t *end = to + s->samples * width;
    int64_t frame = p->from ? edf_first_frame(p->from, record, s->samples) : record * s->samples, count;
    frame = MIN(frame, t->frames - 1);
    for (; to < end && frame < t->frames; frame += count) {
        const double *values;
        TRY(stash_read(&p->stash, t, frame, &values, &count));
        count = MIN(count, (end - to) / width);
        for (int64_t i = 0; i < count; i++, to += width) {
            const double step = (values[i] - base) * scale, bounded = MAX(step, low);
            edf_store(to, width, (int32_t)lrint(MIN(bounded, high)));
        }
    }
    repeat_last(to, end, width);
    return GSIG_OK;
}

/* Copies lists of annotations, up to the padding. Unless it is `timed`, the empty text that makes the first list a
 * record's time is left out. Returns the end of the copy. */
static uint8_t *copy_lists(uint8_t *to, const uint8_t *from, size_t size, bool timed)
{
    while (size && !from[size - 1] && (size == 1 || !from[size - 2]))
        size--;
    const uint8_t *end = from + size, *mark = timed ? NULL : memchr(from, TEXT_END, size);
    if (mark && mark + 1 < end && mark[1] == TEXT_END) {
        const bool empty = mark + 2 == end || !mark[2];
        if (!empty)
            to = mempcpy(to, from, (size_t)(mark + 1 - from));
        from = mark + 2 + (empty && mark + 2 < end);
    }
    return mempcpy(to, from, (size_t)(end - from));
}

/* A signal of the input, as it is stored there. */
static gsig_status put_kept(const edf_plan *p, int index, int64_t record, uint8_t *to)
{
    const edf_header *in = &p->from->header;
    const edf_signal *s = &in->signals[index];
    const int width = p->header.width;
    const uint8_t *end = to + p->header.signals[index].samples * width;
    const int64_t first = record * p->merged, last = MIN(first + p->merged, in->records);
    for (int64_t each = first; each < last; each++) {
        const uint8_t *bytes;
        TRY(edf_samples(p->from, each, s, 0, s->samples, &bytes));
        if (s->annotations)
            to = copy_lists(to, bytes, (size_t)(s->samples * in->width), each == first);
        else
            for (int64_t i = 0; i < s->samples; i++, to += width)
                edf_store(to, width, edf_load(bytes + i * in->width, in->width));
    }
    if (!s->annotations)
        repeat_last(to, end, width);
    return GSIG_OK;
}

static void put_onset(const edf_plan *p, const edf_signal *s, int64_t record, uint8_t *to)
{
    const int64_t micros = p->onset + record * llround(p->header.duration * 1e6);
    snprintf((char *)to, (size_t)(s->samples * p->header.width), "+%" PRId64 ".%06" PRId64 "%c%c", micros / 1000000,
             micros % 1000000, TEXT_END, TEXT_END);
}

static gsig_status put_record(const edf_plan *p, int64_t record, uint8_t *to)
{
    memset(to, 0, (size_t)p->header.record_size);
    for (int i = 0; i < p->header.n_signals; i++) {
        const edf_signal *s = &p->header.signals[i];
        if (p->tracks[i])
            TRY(put_track(p, s, p->tracks[i], record, to + s->offset));
        else if (p->from)
            TRY(put_kept(p, i, record, to + s->offset));
        else
            put_onset(p, s, record, to + s->offset);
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
            TRY(put_record(p, first + i, buffer + i * h->record_size));
        TRY(gsig_output_write(w->output, buffer, (size_t)(count * h->record_size)));
    }
    return GSIG_OK;
}

static gsig_status edf_finish(writer *w)
{
    edf_plan *p = w->state;
    TRY(stash_end(&p->stash));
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
    stash_close(&p->stash);
    free(p->header.signals);
    free(p->tracks);
}

/* Signals in one file start and end together, as only those of another such file are known to. */
static bool edf_takes_parts(gsig_source *like)
{
    return source_reader(like, &reader_edf);
}

const writer_class writer_edf = {
    .state_size = sizeof(edf_plan),
    .open = edf_open,
    .write = edf_write,
    .finish = edf_finish,
    .close = edf_close,
    .takes_parts = edf_takes_parts,
};
