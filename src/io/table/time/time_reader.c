#include "io/table/time/time_reader.h"

#include "io/table/text/number.h"

#include <math.h>
#include <string.h>

static void start_datetimes(time_reader *tr, span text, const datetime *s)
{
    tr->style = (datetime_style){ .size = (int)span_size(text), .model = *s, .mark = '.' };
    memcpy(tr->style.text, text.begin, span_size(text));
    datetime_only_order(s, &tr->style.order);
    tr->order_known = __builtin_popcount(s->orders) <= 1;
}

/* Whether 01/02 is in January matters only once the date changes. The order that then gives the shortest step forward
 * is chosen. */
static void choose_order(time_reader *tr, const datetime *s)
{
    const datetime *first = &tr->style.model;
    int64_t least = INT64_MAX;
    for (date_order order = 0; order < DATE_ORDERS; order++) {
        const int64_t days =
            first->orders & s->orders & 1U << order ? datetime_days(s, order) - datetime_days(first, order) : 0;
        if (days > 0 && days < least) {
            least = days;
            tr->style.order = order;
        }
    }
    tr->order_known = true;
}

static bool read_datetime(time_reader *tr, span text, long double *value, int *exponent)
{
    datetime s;
    if (!datetime_read(text, &s))
        return false;
    s.orders &= ~tr->barred;
    if (!tr->started)
        start_datetimes(tr, text, &s);
    const datetime *first = &tr->style.model;
    if (!tr->order_known && memcmp(s.date, first->date, sizeof(s.date)) != 0)
        choose_order(tr, &s);
    if (s.n_date != first->n_date || (s.n_date && !(s.orders & 1U << tr->style.order)))
        return false;
    const int64_t days = datetime_days(&s, tr->style.order) - datetime_days(first, tr->style.order);
    *value = (long double)(days * DAY + s.seconds - s.zone + first->zone) + s.fraction;
    *exponent = -s.places;
    return true;
}

/* The period after which a value that has just fallen may have wrapped around, or 0. */
static double period_of(const time_reader *tr, double value)
{
    const double previous = (double)tr->previous;
    if (tr->datetimes && tr->style.model.n_date)
        return 0;
    if (tr->datetimes) {
        const double period = tr->style.model.fields[0].kind == FIELD_MINUTE ? 3600 : DAY;
        return previous < period && previous - value > period / 2 ? period : 0;
    }
    if (tr->split.count)
        return split_time_has(&tr->split, PART_HOUR) && !split_time_has(&tr->split, PART_DAY) && previous <= DAY &&
                       previous - value > DAY / 2.0
                   ? DAY
                   : 0;
    if (!tr->counts)
        return previous < 0x1p32 && previous - value > 0x1.ep31 ? 0x1p32 : 0; /* a microcontroller's 32-bit timer */
    if (tr->period)
        return tr->period;
    /* Rows may have been dropped just here, so a nearby power of two is preferred. */
    const double count = previous + 1 - fmin(tr->least, value), power = exp2(ceil(log2(count)));
    return power - count <= power / 64 && fmod(count, 10) != 0 ? power : count;
}

static inline double advance(time_reader *tr, long double value, int exponent)
{
    if (!tr->started) {
        tr->started = true;
        tr->first = tr->previous = value;
        tr->least = (double)value;
        tr->first_exponent = tr->finest = exponent;
    }
    if (value < tr->previous) {
        const double period = period_of(tr, (double)value);
        tr->period = period ? period : tr->period;
        tr->passed += period;
        tr->least = fmin(tr->least, (double)value);
    }
    tr->finest = MIN(tr->finest, exponent);
    tr->last_exponent = exponent;
    tr->previous = value;
    return (double)(value - tr->first) + tr->passed;
}

bool time_reader_read(time_reader *tr, span text, double *elapsed)
{
    long double value;
    int exponent;
    if (!(tr->datetimes ? read_datetime(tr, text, &value, &exponent)
                        : number_read_long(text, tr->mark, &value, &exponent)))
        return false;
    *elapsed = advance(tr, value, exponent);
    return true;
}

bool time_reader_read_split(time_reader *tr, span text, const cell *parts, double *elapsed)
{
    long double whole = 0, rest;
    int exponent;
    if ((tr->datetimes && !read_datetime(tr, text, &whole, &exponent)) ||
        !split_time_read(&tr->split, parts, tr->mark, &rest, &exponent))
        return false;
    *elapsed = advance(tr, whole + rest, exponent);
    return true;
}

bool time_reader_read_plain(time_reader *tr, span row, char delimiter, double *elapsed)
{
    decimal d;
    const char *stop =
        tr->datetimes || tr->split.count || tr->mark == delimiter ? NULL : decimal_scan(row.begin, tr->mark, &d);
    if (!stop || (*stop != delimiter && stop != row.end) || d.negative || d.count >= MAX_DIGITS || d.exponent > 0 ||
        d.exponent < -MAX_EXACT_POWER)
        return false;
    *elapsed = advance(tr, (long double)(int64_t)d.digits / powers_of_ten[-d.exponent], d.exponent);
    return true;
}

double time_reader_resolution(const time_reader *tr)
{
    /* A short value may just have lost its trailing zeros. A long value was rounded, as %g does more coarsely as values
     * grow. */
    const double last = (double)power_of_ten(tr->last_exponent), size = fabs((double)tr->previous);
    const double digit =
        size >= 1e5 * last && !tr->datetimes && tr->last_exponent ? last : (double)power_of_ten(tr->finest);
    return tr->finest < 0 && !tr->datetimes ? fmax(digit, 0x1p-51 * size) : digit;
}
