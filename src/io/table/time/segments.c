#include "io/table/time/segments.h"

#include "io/table/text/number.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#define STEP_ROUNDING 1e-6 /* LabVIEW writes Delta_X to six decimals */

void segments_read(segments *s, const table *t, span line)
{
    cell cells[2];
    datetime when;
    double value;
    cells_split(line, t->delimiter, cells, 2);
    const span key = cells[0].text, text = cells[1].text;
    s->has_next |= span_is(key, "channels|samples");
    if (span_is(key, "date") && datetime_read(text, &when) && when.orders & 1U << ORDER_YMD)
        s->next.day = (double)(datetime_days(&when, ORDER_YMD) * DAY);
    else if (span_is(key, "time") && datetime_read(text, &when))
        s->next.time = (double)when.seconds + when.fraction;
    if (!number_read(text, '.', &value) && !number_read(text, ',', &value))
        return;
    if (span_is(key, "x0"))
        s->next.x0 = value;
    else if (span_is(key, "delta_x"))
        s->next.step = value;
    else if (span_is(key, "samples") && value >= 0 && value < 1e15)
        s->next.length = (int64_t)value;
}

gsig_status segments_begin(segments *s, const table *t)
{
    lines l = lines_start(&t->reader->input, t->eol, (place){ t->bom, 1 }, t->body.offset);
    gsig_status status;
    for (span line; !(status = lines_next(&l, &line)) && line.begin;)
        segments_read(s, t, line);
    lines_free(&l);
    s->current = s->next;
    s->has_next = false;
    return status;
}

/* Checks that the next segment continues the current one. Skipped if there is a time column, which is checked by its
 * own values, or with `time_column=none`. */
static gsig_status check_joint(const segments *s, const table *t, int64_t line)
{
    const segment_header *a = &s->current, *b = &s->next;
    const double rows = (double)(t->rows - s->first_row), apart = b->day - a->day + b->time - a->time + b->x0 - a->x0;
    const double pause = apart - rows * a->step;
    const bool late = apart && fabs(pause) > a->step / 2 + rows * fmin(STEP_ROUNDING / 2, a->step / 50);
    if (t->clock != NO_COLUMN || t->reader->params.time_column || (!late && a->step == b->step))
        return GSIG_OK;
    char fault[128];
    if (late)
        snprintf(fault, sizeof(fault), "starts %.6g s %s the last one ends", fabs(pause),
                 pause > 0 ? "after" : "before");
    else
        snprintf(fault, sizeof(fault), "has a step of %.6g s, and the last one %.6g s", b->step, a->step);
#define SEGMENT_FAULT "line %" PRId64 ": this segment %s; split the file, or join the segments with `time_column=none`"
    if (t->reader->params.uneven != GSIG_UNEVEN_ACCEPT)
        return FAIL(GSIG_ERROR_DATA, "%s: " SEGMENT_FAULT, t->name, line, fault);
    reader_warn(t->reader, SEGMENT_FAULT, line, fault);
    return GSIG_OK;
}

gsig_status segments_start(segments *s, table *t, int64_t line)
{
    if (!s->has_next)
        return GSIG_OK;
    TRY(check_joint(s, t, line));
    t->stated_rows = t->rows + s->next.length;
    *s = (segments){ .current = s->next, .next = s->next, .first_row = t->rows };
    return GSIG_OK;
}
