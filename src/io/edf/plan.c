#include "io/edf/plan.h"

#include "io/formats.h"
#include "io/source/source.h"

#include <inttypes.h>
#include <stdio.h>

#define MAX_RECORD_SIZE (64 << 20) /* bytes; a record is put together in memory */

/* Allocates the signals, with room for an annotation signal after them. */
static gsig_status allocate(edf_plan *p, int n_signals)
{
    p->header.signals = calloc((size_t)n_signals + 1, sizeof(*p->header.signals));
    p->slots = calloc((size_t)n_signals + 1, sizeof(*p->slots));
    p->header.n_signals = 0;
    return p->header.signals && p->slots ? GSIG_OK : fail_memory();
}

static edf_signal *add_signal(edf_plan *p, edf_slot slot)
{
    p->slots[p->header.n_signals] = slot;
    return &p->header.signals[p->header.n_signals++];
}

static void add_annotations(edf_plan *p, const edf_signal *from, int64_t size)
{
    const int width = p->header.width;
    edf_signal *s = add_signal(p, (edf_slot){ .from = from });
    *s = (edf_signal){ .annotations = true, .samples = div_up(size, width), .physical = { "-1", "1" } };
    snprintf(s->label, sizeof(s->label), "%s Annotations", width == 3 ? "BDF" : "EDF");
    edf_set_digital(s, -edf_largest(width) - 1, edf_largest(width));
}

/* The signal that holds the plan's lists, or NULL. */
static edf_signal *find_lists(const edf_plan *p)
{
    for (int i = 0; i < p->header.n_signals; i++)
        if (!p->slots[i].track && !p->slots[i].from)
            return &p->header.signals[i];
    return NULL;
}

/* A name or a unit that is too long for its field is given in full as the transducer. */
static void name_signal(edf_signal *s, const gsig_channel_info *info, int number)
{
    edf_copy_text(s->label, sizeof(s->label), info->name);
    edf_copy_text(s->unit, sizeof(s->unit), info->unit);
    if (!*s->label || !strncasecmp(s->label + 1, "DF Annotations", 14))
        snprintf(s->label, sizeof(s->label), "%d", number);
    if (strlen(info->name) > 16 || strlen(info->unit) > 8) {
        char whole[2 * sizeof(s->transducer)];
        snprintf(whole, sizeof(whole), *info->unit ? "%s (%s)" : "%s", info->name, info->unit);
        edf_copy_text(s->transducer, sizeof(s->transducer), whole);
    }
}

/* Adds a signal for each band that the chain made of one, from the first band's track on. */
static void add_bands(edf_plan *p, const edf_signal *from, track *first)
{
    const track *end = track_buffer_track(&p->track_buffer, 1, 0);
    for (track *t = first; t < end && t->channel.origin == first->channel.origin; t++) {
        edf_signal *s = add_signal(p, (edf_slot){ .track = t, .rate = t->part->format.rate });
        s->samples = llround(fmin(t->part->format.rate * p->header.duration, MAX_RECORD_SIZE));
        memcpy(s->transducer, from->transducer, sizeof(s->transducer));
        name_signal(s, &t->channel.info, p->header.n_signals);
    }
}

static gsig_status keep_signal(edf_plan *p, const writer *w, const edf_signal *from, const file_signal *listed)
{
    track *t = track_buffer_find(&p->track_buffer, w, listed);
    if (w->parts->remade && t && t->channel.filtered) {
        add_bands(p, from, t);
        return GSIG_OK;
    }
    const bool narrower = p->header.width < p->from->header.width;
    if (!t && narrower)
        return FAIL(GSIG_ERROR_INVALID,
                    "%s: %s is left out by `columns` and so is copied, but EDF cannot keep its 24 bits; write .bdf",
                    w->name, from->label);
    const double rate = t ? t->part->format.rate : listed->rate;
    const bool unchanged = !t || (!t->channel.filtered && rate == listed->rate && !narrower);
    edf_signal *s = add_signal(p, (edf_slot){ .track = unchanged ? NULL : t, .from = from, .rate = rate });
    *s = *from;
    s->samples = llround(fmin(rate * p->header.duration, MAX_RECORD_SIZE));
    edf_mend_limits(s, MIN(p->header.width, p->from->header.width));
    if (!unchanged)
        edf_copy_text(s->unit, sizeof(s->unit), t->channel.info.unit);
    return GSIG_OK;
}

static gsig_status check_size(edf_plan *p, const writer *w)
{
    edf_header *h = &p->header;
    edf_lay_out(h);
    if (h->record_size > MAX_RECORD_SIZE)
        return FAIL(GSIG_ERROR_UNSUPPORTED, "%s: a record of %g s would take over %d MiB", w->name, h->duration,
                    MAX_RECORD_SIZE >> 20);
    if (h->n_signals > MAX_SIGNALS)
        return FAIL(GSIG_ERROR_UNSUPPORTED, "%s: the format holds %d signals, and the annotations need one of those",
                    w->name, MAX_SIGNALS);
    return GSIG_OK;
}

/* The output has the input's records if they hold a whole number of samples at every new rate. */
static gsig_status choose_timeline(edf_plan *p, const writer *w, frame_layout layout)
{
    const double duration = p->header.duration;
    p->timeline = &p->from->timelines[layout];
    for (const writer_part *part = w->parts; part < w->parts + w->n_parts && p->timeline; part++) {
        if (edf_is_whole(part->format.rate * duration))
            continue;
        if (p->timeline->count > 1)
            return FAIL(GSIG_ERROR_UNSUPPORTED,
                        "%s: %.12g Hz does not give a whole number of samples in each record of %g s, which the "
                        "input's breaks require; "
                        "resample to a multiple of %.12g Hz",
                        w->name, part->format.rate, duration, 1 / duration);
        p->timeline = NULL;
    }
    return GSIG_OK;
}

static gsig_status follow_input(edf_plan *p, const writer *w, const reader *r)
{
    if (gsig_source_format(w->parts->like)->rate != r->format.rate)
        return FAIL(GSIG_ERROR_INVALID,
                    "%s: the output keeps the input's records and times, so `rate` cannot change them", w->name);
    p->from = edf_file_of(r);
    edf_header *h = &p->header;
    const edf_header *from = &p->from->header;
    *h = *from;
    h->width = w->variant;
    TRY(allocate(p, from->n_signals + w->format.channels));
    TRY(choose_timeline(p, w, r->layout));
    p->lists.origin = p->from->onset;

    const bool annotated = p->from->n_signals < from->n_signals;
    h->kind = (char)(p->from->timelines->count > 1 ? 'D' : annotated && from->kind ? 'C' : 0);
    if (from->kind || from->width != h->width)
        *h->notes = 0;
    const file_signal *listed = r->signals;
    for (const edf_signal *s = from->signals; s < from->signals + from->n_signals; s++) {
        if (!s->annotations)
            TRY(keep_signal(p, w, s, listed++));
        else if (p->timeline)
            add_annotations(p, s, s->samples * from->width);
        else if (!find_lists(p))
            add_annotations(p, NULL, 0);
    }
    return GSIG_OK;
}

static void set_start(edf_plan *p, const writer *w)
{
    edf_header *h = &p->header;
    const double start = w->origin ? round(gsig_source_describe(w->origin)->start_time * 1e6) : NAN;
    h->start = floor(start / 1e6);
    if (edf_holds_time(h->start)) {
        p->lists.origin = (start - h->start * 1e6) / 1e6;
        return;
    }
    if (!isnan(start))
        source_warn(w->origin, "the start time is left out of %s, whose format holds only the years from 1985 to 2084",
                    w->name);
    h->start = NAN;
}

static gsig_status start_afresh(edf_plan *p, const writer *w)
{
    p->header.width = w->variant;
    TRY(allocate(p, w->format.channels));
    for (int i = 0; i < w->format.channels; i++) {
        track *t = track_buffer_track(&p->track_buffer, 0, i);
        edf_signal *s = add_signal(p, (edf_slot){ .track = t, .rate = w->format.rate });
        name_signal(s, &t->channel.info, i + 1);
        if (*s->transducer)
            source_warn(
                w->origin,
                "%s cuts names to 16 characters and units to 8, and keeps the full text in the transducer field",
                w->name);
    }
    set_start(p, w);
    return GSIG_OK;
}

gsig_status edf_plan_begin(edf_plan *p, const writer *w)
{
    const reader *r = source_reader(w->parts->like, &reader_edf);
    TRY(r && r->params.channel == GSIG_AUTO ? follow_input(p, w, r) : start_afresh(p, w));
    edf_describe_filters(p, w);
    return p->timeline ? check_size(p, w) : edf_choose_record(p, w);
}

/* Sets the output's record count: the input's, or fewer if the input was not read to its end. */
static gsig_status count_records(edf_plan *p, const writer *w)
{
    const double rate = w->parts->format.rate;
    const int64_t frames = p->track_buffer.tracks->frames, samples = llround(rate * p->header.duration);
    const int64_t slack = 1 + (int64_t)(rate / gsig_source_format(w->parts->like)->rate);
    if (frames > edf_first_frame(p->timeline, p->header.records, samples) + slack)
        return FAIL(GSIG_ERROR_INVALID, "%s: there are more frames to write than the records of %s hold", w->name,
                    source_name(w->parts->like));
    while (edf_first_frame(p->timeline, p->header.records - 1, samples) >= frames)
        p->header.records--;
    return p->header.records <= EDF_MAX_NUMBER
               ? GSIG_OK
               : FAIL(GSIG_ERROR_UNSUPPORTED, "%s: the format holds at most %d records", w->name, EDF_MAX_NUMBER);
}

static void take_tags(edf_header *h, const gsig_source *source)
{
    const gsig_tag *tag;
    for (int i = 0; source && (tag = gsig_source_tag(source, i)); i++) {
        if (!strcasecmp(tag->key, "patient"))
            edf_copy_text(h->patient, sizeof(h->patient), tag->value);
        if (!strcasecmp(tag->key, "recording"))
            edf_copy_text(h->recording, sizeof(h->recording), tag->value);
    }
}

/* Done last, since only then is all of a pipe's metadata known. Annotations need EDF+, as does a start within a
 * second. */
static gsig_status make_records(edf_plan *p, const writer *w)
{
    edf_header *h = &p->header;
    TRY(edf_lists_print(&p->lists, w->origin));
    if ((p->lists.size || p->lists.origin) && !find_lists(p))
        add_annotations(p, NULL, 0);
    edf_signal *lists = find_lists(p);
    if (lists)
        h->kind = 'C';
    if (!p->from)
        take_tags(h, w->origin);
    if (!p->from || h->kind != p->from->header.kind)
        edf_conform_fields(h);
    TRY(edf_choose_record(p, w));
    if (lists)
        lists->samples = div_up(edf_lists_room(&p->lists, h->records), h->width);
    return check_size(p, w);
}

gsig_status edf_plan_end(edf_plan *p, const writer *w)
{
    edf_header *h = &p->header;
    const int64_t frames = p->track_buffer.tracks->frames;
    if (!frames)
        return FAIL(GSIG_ERROR_DATA, "%s: there are no samples, and the format needs at least one", w->name);
    TRY(p->timeline ? count_records(p, w) : make_records(p, w));

    const int64_t padding = h->records * llround(w->parts->format.rate * h->duration) - frames;
    if (padding > 0)
        source_warn(w->origin,
                    "%s holds whole records of %g s, so its last value is repeated for %" PRId64 " more frame%s",
                    w->name, h->duration, padding, padding > 1 ? "s" : "");
    for (int i = 0; i < h->n_signals; i++)
        if (p->slots[i].track)
            TRY(edf_fit_range(p, w, &h->signals[i], &p->slots[i]));
    return GSIG_OK;
}
