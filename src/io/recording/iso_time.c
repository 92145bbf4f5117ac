#include "io/recording/iso_time.h"

#include "core/common.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <time.h>

/* Reads up to `most` digits. Returns -1 if there are none. */
static int take_digits(const char **text, int most)
{
    int value = -1;
    for (; most && isdigit((unsigned char)**text); most--)
        value = 10 * MAX(value, 0) + *(*text)++ - '0';
    return value;
}

/* Reads a zone such as "Z", "+01:00", "-0330" or "+1", if there is one. Returns seconds ahead of UTC. */
static int take_zone(const char **text)
{
    const char *at = *text + (**text == ' ');
    if (*at == 'Z' || *at == 'z')
        *text = at + 1;
    if ((*at != '+' && *at != '-') || !isdigit((unsigned char)at[1]))
        return 0;
    const int sign = *at++ == '-' ? -1 : 1, hours = take_digits(&at, 2);
    at += *at == ':';
    const int minutes = take_digits(&at, 2);
    *text = at;
    return sign * (3600 * hours + 60 * MAX(minutes, 0));
}

double iso_time_parse(const char *text, const char **rest)
{
    static const int least[] = { 1000, 1, 1, 0, 0, 0 }, most[] = { 9999, 12, 31, 23, 59, 60 };
    enum { SECOND = 5 };
    int fields[6] = { 0 };
    text += strspn(text, " ");
    for (int i = 0; i < COUNT(fields); i++) {
        if (i == SECOND && text[-3] == ':' && (!*text || strchr("Zz+-", *text))) /* the time ends at the minutes */
            break;
        text += i && *text && strchr("-_:./ Tt", *text);
        fields[i] = take_digits(&text, i ? 2 : 4);
        if (fields[i] < least[i] || fields[i] > most[i])
            return NAN;
    }
    double fraction = 0, place = 1;
    if (*text == '.')
        for (text++; isdigit((unsigned char)*text); text++)
            fraction += (*text - '0') * (place /= 10);
    struct tm date = { .tm_year = fields[0] - 1900,
                       .tm_mon = fields[1] - 1,
                       .tm_mday = fields[2],
                       .tm_hour = fields[3],
                       .tm_min = fields[4],
                       .tm_sec = fields[5] };
    const int zone = take_zone(&text);
    if (rest)
        *rest = text;
    return (double)(timegm(&date) - zone) + fraction;
}

bool iso_time_print(double time, char text[ISO_TIME_SIZE])
{
    if (!(time > -3e10 && time < 2.5e11))
        return false;
    const double whole = floor(time + 0.5e-6);
    struct tm date;
    const size_t size = strftime(text, ISO_TIME_SIZE, "%Y-%m-%dT%H:%M:%S", gmtime_r(&(time_t){ (time_t)whole }, &date));
    snprintf(text + size, ISO_TIME_SIZE - size, ".%06dZ", (int)fmin(fmax(round((time - whole) * 1e6), 0), 999999));
    return true;
}
