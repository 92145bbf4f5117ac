#include "io/table/time/split_time.h"

#include "io/table/text/number.h"
#include "io/table/time/datetime.h"

#include <math.h>
#include <time.h>

#define MEAN_MONTH 2629746 /* seconds, so that monthly rows are evenly spaced */
#define NANO       1e9L

static const long double nanoseconds_in[TIME_PARTS] = {
    [PART_MONTH] = MEAN_MONTH * NANO,
    [PART_DAY] = DAY * NANO,
    [PART_HOUR] = 3600 * NANO,
    [PART_MINUTE] = 60 * NANO,
    [PART_SECOND] = NANO,
    [PART_MILLI] = 1e6,
    [PART_MICRO] = 1e3,
    [PART_NANO] = 1,
};

bool split_time_has(const split_time *s, time_part part)
{
    for (int i = 0; i < s->count; i++)
        if (s->parts[i] == part)
            return true;
    return false;
}

int split_time_coarser(const split_time *s, int index)
{
    int found = -1;
    for (int i = 0; i < s->count; i++)
        if (s->parts[i] < s->parts[index] && (found < 0 || s->parts[i] > s->parts[found]))
            found = i;
    return found;
}

/* The next larger unit, which column `index` stays below; 0 for the coarsest column. The column must be hours or
 * finer. */
static long double limit_in_nanoseconds(const split_time *s, int index)
{
    const int coarser = split_time_coarser(s, index);
    const time_part part = s->parts[index];
    return coarser < 0 ? 0 : nanoseconds_in[part <= PART_SECOND ? part - 1 : MAX(s->parts[coarser], PART_SECOND)];
}

static bool is_in_range(const split_time *s, int index, long double value)
{
    const time_part part = s->parts[index];
    if (part == PART_YEAR || part == PART_MONTH)
        return part == PART_YEAR ? value >= 0 && value <= 9999 : value >= 1 && value < 13;
    if (part == PART_DAY)
        return value >= 0 && value < (split_time_has(s, PART_MONTH) ? 32 : split_time_has(s, PART_YEAR) ? 367 : 1e6);
    /* Some loggers count the hours to 24, and a minute may have a leap second. */
    const int spare = part == PART_HOUR || part == PART_SECOND;
    const long double limit = limit_in_nanoseconds(s, index);
    return !limit || (value >= 0 && (value - spare) * nanoseconds_in[part] < limit);
}

static long double seconds_of_date(const split_time *s, const long double values[TIME_PARTS])
{
    const int year = split_time_has(s, PART_YEAR) ? full_year((int)values[PART_YEAR]) : 1970;
    if (!split_time_has(s, PART_DAY))
        return (12 * (year - 1970) + values[PART_MONTH] - 1) * MEAN_MONTH;
    return ((long double)days_since_1970(year, (int)values[PART_MONTH], 0) + values[PART_DAY]) * DAY;
}

bool split_time_read(const split_time *s, const cell *cells, char mark, long double *seconds, int *exponent)
{
    long double values[TIME_PARTS] = { [PART_MONTH] = 1 }, nanoseconds = 0;
    *exponent = 0;
    for (int i = s->parts[0] == PART_DATETIME; i < s->count; i++) {
        const time_part part = s->parts[i];
        int last_digit;
        if (!number_read_long(cells[i].text, mark, &values[part], &last_digit) || !is_in_range(s, i, values[part]))
            return false;
        if (part >= PART_HOUR)
            nanoseconds += values[part] * nanoseconds_in[part];
        if (part >= PART_SECOND)
            *exponent = MIN(*exponent, last_digit - 3 * (int)(part - PART_SECOND));
    }
    *seconds = seconds_of_date(s, values) + nanoseconds / NANO;
    return true;
}

double split_time_to_unix(const split_time *s, double seconds)
{
    if (split_time_has(s, PART_DAY))
        return seconds;
    const double months = floor(seconds / MEAN_MONTH), years = floor(months / 12);
    return (double)days_since_1970(1970 + (int)years, (int)(months - 12 * years) + 1, 1) * DAY;
}

static long double floor_mod(long double value, long double modulus)
{
    const long double rest = fmodl(value, modulus);
    return rest < 0 ? rest + modulus : rest;
}

/* The year, month or day of a time. The month and the day include their fraction. */
static long double date_part(const split_time *s, time_part part, long double nanoseconds)
{
    if (!split_time_has(s, PART_DAY)) {
        const long double months = nanoseconds / nanoseconds_in[PART_MONTH];
        return part == PART_YEAR ? 1970 + floorl(months / 12) : floor_mod(months, 12) + 1;
    }
    const long double days = nanoseconds / nanoseconds_in[PART_DAY];
    if (!split_time_has(s, PART_YEAR) && !split_time_has(s, PART_MONTH))
        return days + 1;
    struct tm civil = { 0 };
    gmtime_r(&(time_t){ (time_t)floorl(days) * DAY }, &civil);
    if (part != PART_DAY)
        return part == PART_YEAR ? civil.tm_year + 1900 : civil.tm_mon + 1;
    return (split_time_has(s, PART_MONTH) ? civil.tm_mday : civil.tm_yday + 1) + floor_mod(days, 1);
}

char *split_time_write(char *to, const split_time *s, int index, long double nanoseconds, char mark)
{
    const time_part part = s->parts[index];
    const long double limit = part < PART_HOUR ? 0 : limit_in_nanoseconds(s, index);
    long double value = part < PART_HOUR ? date_part(s, part, nanoseconds)
                                         : (limit ? floor_mod(nanoseconds, limit) : nanoseconds) / nanoseconds_in[part];
    if (part == PART_YEAR && s->digits[index] == 2)
        value = floor_mod(value, 100);

    int places = 9;
    for (int i = 0; i < s->count; i++)
        places *= s->parts[i] <= part;
    int64_t count = llroundl(places ? value * NANO : floorl(value));
    for (; places && count % 10 == 0; places--)
        count /= 10;
    for (int digits = s->digits[index]; digits > 1 && value >= 0 && value < powers_of_ten[digits - 1]; digits--)
        *to++ = '0';
    return number_write_fixed(to, count, places, mark);
}
