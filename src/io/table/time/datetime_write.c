/* Writes a date or a time of day in the format of an example. */
#include "io/table/text/number.h"
#include "io/table/time/calendar.h"

#include <string.h>
#include <time.h>

static char *write_padded(char *to, int64_t value, int size)
{
    for (; size > 1 && (double)value < powers_of_ten[size - 1]; size--)
        *to++ = '0';
    return number_write_fixed(to, value, 0, '.');
}

static char *write_name(char *to, const char *name, int model_size)
{
    return mempcpy(to, name, model_size > 3 ? strlen(name) : 3);
}

typedef struct moment {
    int64_t seconds, fraction;
    struct tm civil;
    int dates_written;
} moment;

static char *write_date_number(char *to, const datetime_style *style, moment *m, int size)
{
    const int *at = positions[style->order], position = m->dates_written++, year = m->civil.tm_year + 1900;
    if (position == at[YEAR])
        return write_padded(to, size == 2 ? year % 100 : year, size);
    return write_padded(to, position == at[MONTH] ? m->civil.tm_mon + 1 : m->civil.tm_mday, size);
}

static char *write_field(char *to, const datetime_style *style, moment *m, const struct datetime_field *f)
{
    const bool unbounded = f == style->model.fields && !style->wraps && !style->model.n_date;
    switch ((field_kind)f->kind) {
    case FIELD_DATE:
        return write_date_number(to, style, m, f->size);
    case FIELD_MONTH_NAME:
        m->dates_written++;
        return write_name(to, months[m->civil.tm_mon], f->size);
    case FIELD_WEEKDAY:
        return write_name(to, weekdays[m->civil.tm_wday], f->size);
    case FIELD_DAYS:
        return write_padded(to, m->seconds / DAY, 1);
    case FIELD_HOUR:
        if (datetime_has_field(&style->model, FIELD_MERIDIEM))
            return write_padded(to, (m->civil.tm_hour + 11) % 12 + 1, f->size);
        return write_padded(to, unbounded ? m->seconds / 3600 : m->civil.tm_hour, f->size);
    case FIELD_MINUTE:
        return write_padded(to, unbounded ? m->seconds / 60 : m->civil.tm_min, f->size);
    case FIELD_SECOND:
        return write_padded(to, m->civil.tm_sec, f->size);
    case FIELD_FRACTION:
        return write_padded(to, m->fraction, style->places);
    case FIELD_MERIDIEM:
        return mempcpy(to, m->civil.tm_hour < 12 ? "AM" : "PM", 2);
    }
    return to;
}

/* Adds what the model's last field, of this kind, is too coarse to show. */
static char *write_finer(char *to, const datetime_style *style, const moment *m, field_kind last)
{
    const int parts[] = { m->civil.tm_hour, m->civil.tm_min, m->civil.tm_sec };
    for (int kind = MAX(last + 1, FIELD_HOUR); kind <= FIELD_SECOND && style->needs_seconds; kind++) {
        if (!style->model.only_digits)
            *to++ = kind == FIELD_HOUR ? ' ' : ':';
        to = write_padded(to, parts[kind - FIELD_HOUR], 2);
    }
    if (last == FIELD_FRACTION || !style->places)
        return to;
    *to++ = style->mark;
    return write_padded(to, m->fraction, style->places);
}

char *datetime_write(char *to, const datetime_style *style, int64_t seconds, int64_t fraction)
{
    const datetime *model = &style->model;
    moment m = { .seconds = seconds, .fraction = fraction };
    gmtime_r(&(time_t){ seconds }, &m.civil);
    int finest = model->n_fields - 1, copied = 0;
    while (model->has_clock && (model->fields[finest].kind < FIELD_HOUR || model->fields[finest].kind > FIELD_FRACTION))
        finest--;
    for (int i = 0; i < model->n_fields; i++) {
        const struct datetime_field *f = &model->fields[i];
        to = write_field(mempcpy(to, style->text + copied, (size_t)(f->at - copied)), style, &m, f);
        if (i == finest)
            to = write_finer(to, style, &m, (field_kind)f->kind);
        copied = f->at + f->size;
    }
    return mempcpy(to, style->text + copied, (size_t)(style->size - copied));
}
