#include "io/table/time/time_reader.h"

#include "io/table/text/number.h"

#include <math.h>
#include <string.h>

static void start_stamps(time_reader *t, span text, const stamp *s)
{
    t->style = (datetime_style){ .size = (int)span_size(text), .model = *s, .mark = '.' };
    memcpy(t->style.text, text.begin, span_size(text));
    datetime_only_order(s, &t->style.order);
    t->order_known = __builtin_popcount(s->orders) <= 1;
}

/* Whether 01/02 is in January matters only once the date changes. The order that then gives the shortest step forward
 * is chosen. */
static void choose_order(time_reader *t, const stamp *s)
{
    const stamp *first = &t->style.model;
    int64_t least = INT64_MAX;
    for (date_order order = 0; order < DATE_ORDERS; order++) {
        const int64_t days =
            first->orders & s->orders & 1U << order ? datetime_days(s, order) - datetime_days(first, order) : 0;
        if (days > 0 && days < least) {
            least = days;
            t->style.order = order;
        }
    }
    t->order_known = true;
}

static bool read_stamp(time_reader *t, span text, long double *value, int *exponent)
{
    stamp s;
    if (!datetime_read(text, &s))
        return false;
    s.orders &= ~t->barred;
    if (!t->started)
        start_stamps(t, text, &s);
    const stamp *first = &t->style.model;
    if (!t->order_known && memcmp(s.date, first->date, sizeof(s.date)) != 0)
        choose_order(t, &s);
    if (s.n_date != first->n_date || (s.n_date && !(s.orders & 1U << t->style.order)))
        return false;
    const int64_t days = datetime_days(&s, t->style.order) - datetime_days(first, t->style.order);
    *value = (long double)(days * DAY + s.seconds - s.zone + first->zone) + s.fraction;
    *exponent = -s.places;
    return true;
}

/* The period after which a value that has just fallen may have wrapped around, or 0. */
static double period_of(const time_reader *t, double value)
{
    const double previous = (double)t->previous;
    if (t->stamps && t->style.model.n_date)
        return 0;
    if (t->stamps) {
        const double period = t->style.model.fields[0].kind == FIELD_MINUTE ? 3600 : DAY;
        return previous < period && previous - value > period / 2 ? period : 0;
    }
    if (t->split.count)
        return split_time_has(&t->split, PART_HOUR) && !split_time_has(&t->split, PART_DAY) && previous <= DAY &&
                       previous - value > DAY / 2.0
                   ? DAY
                   : 0;
    if (!t->counts)
        return previous < 0x1p32 && previous - value > 0x1.ep31 ? 0x1p32 : 0; /* a microcontroller's 32-bit timer */
    if (t->period)
        return t->period;
    /* Rows may have been dropped just here, so a nearby power of two is preferred. */
    const double count = previous + 1 - fmin(t->least, value), power = exp2(ceil(log2(count)));
    return power - count <= power / 64 && fmod(count, 10) != 0 ? power : count;
}

static inline double advance(time_reader *t, long double value, int exponent)
{
    if (!t->started) {
        t->started = true;
        t->first = t->previous = value;
        t->least = (double)value;
        t->first_exponent = t->finest = exponent;
    }
    if (value < t->previous) {
        const double period = period_of(t, (double)value);
        t->period = period ? period : t->period;
        t->passed += period;
        t->least = fmin(t->least, (double)value);
    }
    t->finest = MIN(t->finest, exponent);
    t->last_exponent = exponent;
    t->previous = value;
    return (double)(value - t->first) + t->passed;
}

bool time_reader_read(time_reader *t, span text, double *elapsed)
{
    long double value;
    int exponent;
    if (!(t->stamps ? read_stamp(t, text, &value, &exponent) : number_read_long(text, t->mark, &value, &exponent)))
        return false;
    *elapsed = advance(t, value, exponent);
    return true;
}

bool time_reader_read_split(time_reader *t, span text, const cell *parts, double *elapsed)
{
    long double whole = 0, rest;
    int exponent;
    if ((t->stamps && !read_stamp(t, text, &whole, &exponent)) ||
        !split_time_read(&t->split, parts, t->mark, &rest, &exponent))
        return false;
    *elapsed = advance(t, whole + rest, exponent);
    return true;
}

bool time_reader_read_plain(time_reader *t, span row, char delimiter, double *elapsed)
{
    decimal d;
    const char *stop =
        t->stamps || t->split.count || t->mark == delimiter ? NULL : decimal_scan(row.begin, t->mark, &d);
    if (!stop || (*stop != delimiter && stop != row.end) || d.negative || d.count >= MAX_DIGITS || d.exponent > 0 ||
        d.exponent < -MAX_EXACT_POWER)
        return false;
    *elapsed = advance(t, (long double)(int64_t)d.digits / powers_of_ten[-d.exponent], d.exponent);
    return true;
}

double time_reader_resolution(const time_reader *t)
{
    /* A short value may just have lost its trailing zeros. A long value was rounded, as %g does more coarsely as values
     * grow. */
    const double last = (double)power_of_ten(t->last_exponent), size = fabs((double)t->previous);
    const double digit = size >= 1e5 * last && !t->stamps && t->last_exponent ? last : (double)power_of_ten(t->finest);
    return t->finest < 0 && !t->stamps ? fmax(digit, 0x1p-51 * size) : digit;
}
