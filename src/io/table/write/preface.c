#include "io/table/write/preface.h"

#include "io/table/text/number.h"
#include "io/table/write/header.h"

#include <stdio.h>

#define NO_ANNOTATION (-1)

/* Annotations with the same onset keep their order in the array. */
static int compare_onsets(const void *first, const void *second)
{
    const gsig_annotation *a = *(const gsig_annotation *const *)first, *b = *(const gsig_annotation *const *)second;
    return a->onset != b->onset ? (a->onset > b->onset) - (a->onset < b->onset) : (a > b) - (a < b);
}

static gsig_status sort_annotations(annotation_column *a, const gsig_source *source)
{
    const gsig_annotation **order = calloc((size_t)a->count, sizeof(const gsig_annotation *));
    a->sorted = calloc((size_t)a->count, sizeof(*a->sorted));
    const bool allocated = order && a->sorted;
    for (int i = 0; allocated && i < a->count; i++)
        order[i] = gsig_source_annotation(source, i);
    if (allocated)
        qsort(order, (size_t)a->count, sizeof(const gsig_annotation *), compare_onsets);
    for (int i = 0; allocated && i < a->count; i++)
        a->sorted[i] = *order[i];
    free(order);
    return allocated ? GSIG_OK : fail_memory();
}

gsig_status annotations_start(annotation_column *a, const writer *w)
{
    while (w->origin && gsig_source_annotation(w->origin, a->count))
        a->count++;
    if (!a->count)
        return GSIG_OK;
    TRY(sort_annotations(a, w->origin));
    a->track.rest = NO_ANNOTATION;
    for (int i = 0; i < a->count; i++) {
        a->width = MAX(a->width, 1 + (a->sorted[i].duration > 0));
        TRY(events_mark(&a->track, a->sorted[i].onset * w->format.rate, i));
    }
    if (w->format.length >= a->count)
        events_end(&a->track, w->format.length);
    return GSIG_OK;
}

void annotations_free(annotation_column *a)
{
    free(a->sorted);
    events_free(&a->track);
}

/* Prints "key: value" as a comment. A value of several lines has the key on each line. */
static gsig_status print_keyed(text_writer *out, const char *key, const char *value)
{
    for (value += strspn(value, "\r\n"); *value; value += strspn(value, "\r\n")) {
        const int size = (int)MIN(strcspn(value, "\r\n"), MAX_LINE / 2);
        char *line;
        if (asprintf(&line, "%s: %.*s", key, size, value) < 0)
            return fail_memory();
        print_comment(out, span_of(line));
        free(line);
        value += size;
    }
    return GSIG_OK;
}

static gsig_status print_name(text_writer *out, const gsig_channel_info *info, int channel)
{
    char number[32], *text;
    snprintf(number, sizeof(number), "channel %d", channel + 1);
    const char *name = info && *info->name ? info->name : number, *unit = info ? info->unit : "";
    if (asprintf(&text, *unit ? "%s (%s)" : "%s%s", name, unit) < 0)
        return fail_memory();
    print_foreign_text(out, span_of(text));
    free(text);
    return GSIG_OK;
}

static void separate_name(text_writer *out, int *printed)
{
    if ((*printed)++)
        print_char(out, out->delimiter);
}

/* The names of a rearranged table's columns, after its clock. */
static gsig_status print_field_names(text_writer *out, const writer *w, const row_writer *rw, int *printed)
{
    for (int i = 0; i < rw->width; i++) {
        const field *f = &rw->fields[i];
        const column *c = &rw->table->columns[i];
        const gsig_channel_info own = { .name = c->name, .unit = strstr(c->name, c->unit) ? "" : c->unit };
        for (int k = 0; k < f->cells; k++) {
            separate_name(out, printed);
            TRY(print_name(out, f->filling == FILL_SIGNAL ? &w->channels[f->channel + k].info : &own,
                           *printed - 1 - writer_has_rate(w)));
        }
    }
    return GSIG_OK;
}

gsig_status print_preface(text_writer *out, const writer *w, const row_writer *rw, const annotation_column *a)
{
    if (w->origin)
        print_start(out, gsig_source_describe(w->origin)->start_time);
    const gsig_tag *tag;
    for (int i = 0; w->origin && (tag = gsig_source_tag(w->origin, i)); i++)
        TRY(print_keyed(out, tag->key, tag->value));

    int printed = writer_has_rate(w);
    if (printed)
        print_span(out, span_of("time (s)"));
    if (rw->rearranged)
        TRY(print_field_names(out, w, rw, &printed));
    for (int c = 0; !rw->rearranged && c < w->format.channels; c++) {
        separate_name(out, &printed);
        TRY(print_name(out, w->channels ? &w->channels[c].info : NULL, c));
    }
    for (int i = 0; i < a->width; i++) {
        print_char(out, out->delimiter);
        print_span(out, span_of(i ? DURATION_COLUMN : "annotation"));
    }
    print_eol(out);
    return GSIG_OK;
}

void print_annotation_cells(text_writer *out, annotation_column *a)
{
    const gsig_annotation *note = events_next(&a->track) == NO_ANNOTATION ? NULL : &a->sorted[a->printed++];
    print_char(out, out->delimiter);
    if (note)
        print_foreign_text(out, span_of(note->text));
    if (a->width > 1)
        print_char(out, out->delimiter);
    if (note && note->duration > 0)
        out->at = number_write(text_writer_ready(out), note->duration, out->mark);
}

gsig_status print_other_annotations(text_writer *out, const writer *w, const annotation_column *a)
{
    const gsig_annotation *note;
    for (int i = a->printed; w->origin && (note = i < a->count ? &a->sorted[i] : gsig_source_annotation(w->origin, i));
         i++) {
        char key[2 * CHARCONV_SIZE + 32], *end = number_write(stpcpy(key, "annotation at "), note->onset, '.');
        if (note->duration > 0)
            end = number_write(stpcpy(end, " s for "), note->duration, '.');
        memcpy(end, " s", sizeof(" s"));
        TRY(print_keyed(out, key, note->text));
    }
    return GSIG_OK;
}
