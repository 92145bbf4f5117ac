#include "io/table/time/datetime.h"

#include "io/table/text/number.h"
#include "io/table/time/calendar.h"

#include <string.h>
#include <strings.h>

typedef struct parser {
    const char *begin, *at, *end;
    datetime *s;
    int sizes[3]; /* digits in each of the date's numbers; 0 for a month's name */
} parser;

static char peek(const parser *p, int ahead)
{
    return (char)(ahead < p->end - p->at ? p->at[ahead] : 0);
}

static int run_of(const parser *p, bool (*is)(char))
{
    int size = 0;
    while (is(peek(p, size)))
        size++;
    return size;
}

static void skip(parser *p, const char *set)
{
    while (is_among(peek(p, 0), set))
        p->at++;
}

static span word_at(const parser *p)
{
    return (span){ p->at, p->at + run_of(p, is_letter) };
}

static void mark_field(parser *p, field_kind kind, int size)
{
    datetime *s = p->s;
    s->fields[s->n_fields++] = (struct datetime_field){ (uint8_t)kind, (uint8_t)(p->at - p->begin), (uint8_t)size };
    p->at += size;
}

static int number_at(const char *at, int size)
{
    int value = 0;
    for (int i = 0; i < size; i++)
        value = 10 * value + at[i] - '0';
    return value;
}

static int take(parser *p, field_kind kind, int size)
{
    mark_field(p, kind, size);
    return number_at(p->at - size, size);
}

static int find_name(span word, const char *const *names, int count)
{
    for (int i = 0; i < count && span_size(word) >= 3; i++)
        if (!strncasecmp(word.begin, names[i], span_size(word)))
            return i;
    return -1;
}

static void take_date_number(parser *p, int size)
{
    p->sizes[p->s->n_date] = size;
    p->s->date[p->s->n_date++] = take(p, FIELD_DATE, size);
}

/* Reads up to three parts of a date, or two if the year follows the clock. */
static void read_date(parser *p)
{
    datetime *s = p->s;
    if (find_name(word_at(p), weekdays, COUNT(weekdays)) >= 0)
        mark_field(p, FIELD_WEEKDAY, run_of(p, is_letter));
    skip(p, ", ");
    if (run_of(p, is_digit) == 8 && is_among(peek(p, 8), "T _-")) {
        for (int i = 0; i < 3; i++)
            take_date_number(p, i ? 2 : 4);
    }
    while (s->n_date < 3) {
        const int digits = run_of(p, is_digit), month = digits ? -1 : find_name(word_at(p), months, COUNT(months));
        if (month >= 0) {
            mark_field(p, FIELD_MONTH_NAME, run_of(p, is_letter));
            s->date[s->n_date++] = month + 1;
        } else if (digits && digits <= 4 && peek(p, digits) != ':') {
            take_date_number(p, digits);
        } else {
            return;
        }
        if (span_starts((span){ p->at, p->end }, s->n_date == 1 ? "年" : s->n_date == 2 ? "月" : "日"))
            p->at += strlen("年");
        if (s->n_date < 3)
            skip(p, "-/., ");
    }
}

int full_year(int year)
{
    return year >= 100 ? year : year + (year < 69 ? 2000 : 1900);
}

static bool is_date(const parser *p, const int at[3])
{
    static const int lengths[] = { 31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31 };
    const int *date = p->s->date, month = date[at[MONTH]], day = date[at[MONTH_DAY]];
    const int year_size = p->sizes[at[YEAR]], day_size = p->sizes[at[MONTH_DAY]];
    return (year_size == 2 || (year_size == 4 && date[at[YEAR]] >= 1000)) && p->sizes[at[MONTH]] <= 2 && day_size &&
           day_size <= 2 && month >= 1 && month <= 12 && day >= 1 && day <= lengths[month - 1];
}

/* Reads the days of a duration such as "3 days 04:05:06". */
static void read_days(parser *p)
{
    const int digits = run_of(p, is_digit);
    if (digits < 1 || digits > 6 || !span_starts((span){ p->at + digits, p->end }, " day"))
        return;
    p->s->seconds = (int64_t)take(p, FIELD_DAYS, digits) * DAY;
    skip(p, " days,");
}

static void read_fraction(parser *p)
{
    if (!is_among(peek(p, 0), ".,:") || !is_digit(peek(p, 1)))
        return;
    p->at++;
    const int size = run_of(p, is_digit);
    p->s->places = MIN(size, 9);
    p->s->fraction = number_at(p->at, p->s->places) / powers_of_ten[p->s->places];
    mark_field(p, FIELD_FRACTION, size);
}

/* Returns the count of numbers read. They are marked as hours, minutes and seconds, which the caller may change. */
static int read_clock_numbers(parser *p, int numbers[3])
{
    if (p->s->n_date && run_of(p, is_digit) == 6) {
        for (int i = 0; i < 3; i++)
            numbers[i] = take(p, (field_kind)(FIELD_HOUR + i), 2);
        return 3;
    }
    const int first = run_of(p, is_digit);
    const char separator = peek(p, first);
    if (first < 1 || first > 6 || !is_among(separator, p->s->n_date ? ":.-" : ":"))
        return 0;
    numbers[0] = take(p, FIELD_HOUR, first);
    int count = 1;
    for (; count < 3 && peek(p, 0) == separator && is_digit(peek(p, 1)); count++) {
        p->at++;
        numbers[count] = take(p, (field_kind)(FIELD_HOUR + count), MIN(run_of(p, is_digit), 2));
    }
    return count;
}

static bool read_clock(parser *p)
{
    datetime *s = p->s;
    const int first_field = s->n_fields;
    int n[3] = { 0 };
    const int count = read_clock_numbers(p, n);
    if (count < 2 || n[1] > 59 || n[2] > 60)
        return false;
    read_fraction(p);
    skip(p, " ");
    s->has_clock = true;
    if (span_is(word_at(p), "am|pm")) {
        n[0] = n[0] % 12 + ((*p->at | 32) == 'p' ? 12 : 0);
        mark_field(p, FIELD_MERIDIEM, 2);
    } else if (count == 2 && !first_field) {
        s->fields[0].kind = FIELD_MINUTE;
        s->fields[1].kind = FIELD_SECOND;
        s->vague = !s->places;
        s->seconds = 60 * n[0] + n[1];
        return true;
    }
    s->seconds += ((int64_t)n[0] * 60 + n[1]) * 60 + n[2];
    return (count == 3 || !s->places) && (!s->n_date || n[0] <= 24);
}

/* Seconds ahead of UTC. Names that several zones share, such as CST, IST and BST, are left at 0. */
static int zone_by_name(span name)
{
    static const struct {
        const char *names;
        int hours;
    } zones[] = { { "pst", -8 },         { "pdt|mst", -7 },      { "mdt", -6 },     { "est", -5 },    { "edt", -4 },
                  { "cet|mez|west", 1 }, { "cest|mesz|eet", 2 }, { "eest|msk", 3 }, { "jst|kst", 9 }, { "aest", 10 },
                  { "aedt", 11 },        { "nzst", 12 },         { "nzdt", 13 } };
    for (int i = 0; i < COUNT(zones) && span_size(name) > 2; i++)
        if (span_is(name, zones[i].names))
            return 3600 * zones[i].hours;
    return 0;
}

static void read_zone(parser *p)
{
    skip(p, " ");
    const span name = word_at(p);
    if (span_size(name) <= 5)
        p->at = name.end;
    p->s->zone = zone_by_name(name);
    if (!is_among(peek(p, 0), "+-") || !is_digit(peek(p, 1)))
        return;
    const int sign = *p->at++ == '-' ? -1 : 1, digits = MIN(run_of(p, is_digit), 2);
    int minutes = 60 * number_at(p->at, digits);
    p->at += digits;
    skip(p, ":");
    if (run_of(p, is_digit) == 2) {
        minutes += number_at(p->at, 2);
        p->at += 2;
    }
    p->s->zone = sign * 60 * minutes;
}

/* Three numbers separated by spaces or commas are not a date. */
static bool looks_like_date(const parser *p)
{
    const struct datetime_field *second = &p->s->fields[1];
    return !p->sizes[0] || !p->sizes[1] || is_among(p->begin[second->at - 1], "-/.\xB4"); /* 年 ends in B4 */
}

/* YYYYMMDD, and then as many of the hours, minutes and seconds as there are digits for. */
static bool read_digits(parser *p)
{
    datetime *s = p->s;
    const int count = (run_of(p, is_digit) - 8) / 2;
    for (int i = 0; i < 3; i++)
        take_date_number(p, i ? 2 : 4);
    for (int i = 0, unit = 3600; i < count; i++, unit /= 60) {
        const int value = take(p, (field_kind)(FIELD_HOUR + i), 2);
        if (value > (i ? 60 : 24))
            return false;
        s->seconds += (int64_t)value * unit;
    }
    if (count == 3)
        read_fraction(p);
    s->has_clock = count > 0;
    return s->only_digits = true;
}

static bool read_fields(parser *p)
{
    datetime *s = p->s;
    const int digits = run_of(p, is_digit);
    if (digits >= 8 && digits <= 14 && digits % 2 == 0 && !is_among(peek(p, digits), "T _-"))
        return read_digits(p);
    read_days(p);
    if (!s->n_fields)
        read_date(p);
    if (s->n_date)
        skip(p, "T _-,;|\t\"");
    if (p->at < p->end && !read_clock(p))
        return false;
    if (!s->n_date && datetime_has_field(s, FIELD_HOUR) && is_digit(peek(p, 0)))
        read_date(p);
    read_zone(p);
    skip(p, " ");
    if (s->n_date == 2 && run_of(p, is_digit) == 4)
        take_date_number(p, 4);
    return true;
}

bool datetime_read(span text, datetime *s)
{
    if (span_size(text) < 4 || span_size(text) > MAX_DATETIME)
        return false;
    *s = (datetime){ 0 };
    parser p = { text.begin, text.begin, text.end, s, { 0 } };
    skip(&p, "'[");
    while (p.end > p.at && is_among(p.end[-1], "']"))
        p.end--;
    if (!read_fields(&p))
        return false;
    for (date_order order = 0; order < DATE_ORDERS && s->n_date == 3; order++)
        s->orders |= (unsigned)is_date(&p, positions[order]) << order;
    s->dotted = s->n_date && s->fields[0].at + s->fields[0].size < (int)span_size(text) &&
                text.begin[s->fields[0].at + s->fields[0].size] == '.';
    return p.at == p.end &&
           (s->n_date ? s->orders && (s->has_clock || s->only_digits || looks_like_date(&p)) : s->has_clock);
}

int64_t days_since_1970(int year, int month, int day)
{
    static const int before[] = { 0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334 };
    const int64_t last_february = year - (month <= 2), leaps_by_1970 = 477;
    const int64_t leaps = last_february / 4 - last_february / 100 + last_february / 400;
    return 365 * ((int64_t)year - 1970) + leaps - leaps_by_1970 + before[month - 1] + day - 1;
}

int64_t datetime_days(const datetime *s, date_order order)
{
    const int *at = positions[order];
    return s->n_date ? days_since_1970(full_year(s->date[at[YEAR]]), s->date[at[MONTH]], s->date[at[MONTH_DAY]]) : 0;
}

bool datetime_only_order(const datetime *s, date_order *order)
{
    if (!s->orders)
        return false;
    *order = s->dotted && s->orders & 1U << ORDER_DMY ? ORDER_DMY : (date_order)__builtin_ctz(s->orders);
    for (date_order other = 0; other < DATE_ORDERS && !s->dotted; other++)
        if (s->orders & 1U << other && datetime_days(s, other) != datetime_days(s, *order))
            return false;
    return true;
}

bool datetime_has_field(const datetime *s, field_kind kind)
{
    for (int i = 0; i < s->n_fields; i++)
        if (s->fields[i].kind == kind)
            return true;
    return false;
}
