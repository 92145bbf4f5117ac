/* Finds a recording's start time, from the several places where audio files state it. */
#include "io/audio/metadata/schemes.h"
#include "io/recording/iso_time.h"

#include <math.h>
#include <stdio.h>

static double either(double first, double second)
{
    return isnan(first) ? second : first;
}

double start_time_of_tags(const gsig_tag *tags, int count)
{
    const char *created = tags_find(tags, count, "creation_time"), *date = tags_find(tags, count, "date");
    char joined[64]; /* FFmpeg makes those two tags of bext's date and time */
    snprintf(joined, sizeof(joined), "%.10s %.20s", date ? date : "", created ? created : "");
    return either(either(iso_time_parse(created ? created : "", NULL), iso_time_parse(date ? date : "", NULL)),
                  iso_time_parse(joined, NULL));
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
    return iso_time_parse(text, NULL);
}

void start_time_find(reader *r)
{
    /* GUANO and AudioMoth times can have a zone, so they take precedence over bext and auxi, which have set the
     * reader's start if they could. */
    const reader_chunk *guano = metadata_find(r, CHUNK_RIFF, "guan");
    const char *stamp = guano ? guano_field((const char *)guano->data, "Timestamp") : NULL;
    const double zoned =
        either(stamp ? iso_time_parse(stamp, NULL) : NAN, time_of_audiomoth(tags_find(r->tags, r->n_tags, "comment")));
    r->start_time = either(zoned, either(r->start_time, start_time_of_tags(r->tags, r->n_tags)));
}
