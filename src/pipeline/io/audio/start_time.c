/* When a recording began, by the several ways in which audio files say so. */
#include "pipeline/io/audio/schemes.h"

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

/* Seconds ahead of UTC, from "+01:00", "-0330" or "+1". */
static int parse_zone(const char *text)
{
    text += *text == ' ';
    if (*text != '+' && *text != '-')
        return 0;
    const int sign = *text++ == '-' ? -1 : 1, hours = take_digits(&text, 2);
    text += *text == ':';
    const int minutes = take_digits(&text, 2);
    return sign * (3600 * MAX(hours, 0) + 60 * MAX(minutes, 0));
}

double start_time_parse(const char *text)
{
    static const int least[] = { 1000, 1, 1, 0, 0, 0 }, most[] = { 9999, 12, 31, 23, 59, 60 };
    int fields[6];
    text += strspn(text, " ");
    for (int i = 0; i < COUNT(fields); i++) {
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
    return (double)(timegm(&date) - parse_zone(text)) + fraction;
}

bool start_time_print(double time, char text[TIME_TEXT_SIZE])
{
    if (!(time > -3e10 && time < 2.5e11))
        return false;
    const double whole = floor(time + 0.5e-6);
    struct tm date;
    const size_t size =
        strftime(text, TIME_TEXT_SIZE, "%Y-%m-%dT%H:%M:%S", gmtime_r(&(time_t){ (time_t)whole }, &date));
    snprintf(text + size, TIME_TEXT_SIZE - size, ".%06dZ", (int)fmin(fmax(round((time - whole) * 1e6), 0), 999999));
    return true;
}

static double either(double first, double second)
{
    return isnan(first) ? second : first;
}

double start_time_of_tags(const gsig_tag *tags, int count)
{
    const char *created = tags_find(tags, count, "creation_time"), *date = tags_find(tags, count, "date");
    char joined[64]; /* FFmpeg makes those two tags of bext's date and time */
    snprintf(joined, sizeof(joined), "%.10s %.20s", date ? date : "", created ? created : "");
    return either(either(start_time_parse(created ? created : ""), start_time_parse(date ? date : "")),
                  start_time_parse(joined));
}

/* "Recorded at 10:00:00 28/05/2024 (UTC+1) by AudioMoth" */
static double time_of_audiomoth(const char *comment)
{
    static const char lead[] = "Recorded at ";
    const char *clock = comment && !strncmp(comment, lead, strlen(lead)) ? comment + strlen(lead) : NULL;
    const char *date = clock ? strchr(clock, ' ') : NULL;
    if (!date || strlen(date) < 16 || strncmp(date + 11, " (UTC", 5) != 0)
        return NAN;
    char text[64];
    snprintf(text, sizeof(text), "%.4s-%.2s-%.2s %.*s%.6s", date + 7, date + 4, date + 1, (int)MIN(date - clock, 20),
             clock, date + 16);
    return start_time_parse(text);
}

void start_time_find(reader *r)
{
    /* Those that can give a zone come before bext and auxi, which have set the reader's start if they could. */
    const reader_chunk *guano = metadata_find(r, CHUNK_RIFF, "guan");
    const char *stamp = guano ? guano_field((const char *)guano->data, "Timestamp") : NULL;
    const double zoned =
        either(stamp ? start_time_parse(stamp) : NAN, time_of_audiomoth(tags_find(r->tags, r->n_tags, "comment")));
    r->start_time = either(zoned, either(r->start_time, start_time_of_tags(r->tags, r->n_tags)));
}
