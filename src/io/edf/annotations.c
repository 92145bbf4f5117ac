#include "io/edf/annotations.h"

#include "core/params/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#define TICKS       10000000 /* per second, as EDFlib counts time */
#define MAX_SECONDS 1e11
#define UNNAMED     "marker" /* an empty text would be taken for a record's time */

static gsig_status parse_list(reader *r, char *list, double origin)
{
    double onset, duration = 0;
    const char *rest = text_to_real(list, &onset);
    if (rest && *rest == EDF_DURATION_MARK)
        rest = rest[1] == EDF_TEXT_END ? rest + 1 : text_to_real(rest + 1, &duration);
    if (!rest || *rest != EDF_TEXT_END) {
        reader_warn(r, "some annotations are damaged, and have no time; they are kept only in EDF or BDF output");
        return GSIG_OK;
    }
    for (char *texts = list + (rest - list); texts;) {
        const char *text = strsep(&texts, (char[]){ EDF_TEXT_END, 0 });
        if (*text)
            TRY(reader_annotate(r, onset - origin, duration, text));
    }
    return GSIG_OK;
}

gsig_status edf_parse_annotations(reader *r, const uint8_t *bytes, size_t size, double origin)
{
    char *copy = calloc(size + 1, 1);
    if (!copy)
        return fail_memory();
    memcpy(copy, bytes, size);
    gsig_status status = GSIG_OK;
    for (size_t at = 0, length; at < size && !status; at += length + 1) {
        length = strlen(copy + at);
        status = length ? parse_list(r, copy + at, origin) : GSIG_OK;
    }
    free(copy);
    return status;
}

/* Prints seconds with a sign, in at most EDF_TIME_SIZE - 3 characters. Returns the end. */
static char *print_seconds(char *to, double seconds)
{
    const int64_t ticks = llround(fmin(fabs(seconds), MAX_SECONDS) * TICKS);
    to +=
        snprintf(to, EDF_TIME_SIZE, "%c%" PRId64 ".%07" PRId64, seconds < 0 ? '-' : '+', ticks / TICKS, ticks % TICKS);
    while (to[-1] == '0')
        *--to = 0;
    if (to[-1] == '.')
        *--to = 0;
    return to;
}

/* Control characters become spaces, since they would end the text early, in the format or in its readers. */
static char *print_list(char *to, const gsig_annotation *note, double origin)
{
    to = print_seconds(to, origin + note->onset);
    if (note->duration > 0) {
        char *sign = to;
        to = print_seconds(sign, note->duration);
        *sign = EDF_DURATION_MARK;
    }
    *to++ = EDF_TEXT_END;
    for (const char *c = *note->text ? note->text : UNNAMED; *c; c++)
        *to++ = (char)((unsigned char)*c < ' ' ? ' ' : *c);
    *to++ = EDF_TEXT_END;
    *to++ = 0;
    return to;
}

gsig_status edf_lists_print(edf_lists *lists, const gsig_source *source)
{
    const gsig_annotation *note;
    size_t room = 0;
    for (int i = 0; source && (note = gsig_source_annotation(source, i)); i++)
        room += (size_t)2 * EDF_TIME_SIZE + sizeof(UNNAMED) + strlen(note->text);
    if (!room)
        return GSIG_OK;
    if (!(lists->text = malloc(room)))
        return fail_memory();
    for (int i = 0; (note = gsig_source_annotation(source, i)); i++) {
        char *list = lists->text + lists->size;
        const size_t size = (size_t)(print_list(list, note, lists->origin) - list);
        lists->size += size;
        lists->longest = MAX(lists->longest, size);
    }
    return GSIG_OK;
}

/* A record that has no room for the next list has taken at least its share. */
int64_t edf_lists_room(const edf_lists *lists, int64_t records)
{
    const int64_t size = (int64_t)lists->size, share = div_up(size, MAX(records, 1));
    return EDF_TIME_SIZE + MIN(size, share + (int64_t)lists->longest);
}

void edf_lists_fill(edf_lists *lists, double seconds, char *to, size_t room)
{
    const char *end = to + room;
    to = print_seconds(to, lists->origin + seconds);
    to = mempcpy(to, (char[]){ EDF_TEXT_END, EDF_TEXT_END, 0 }, 3);
    for (size_t size; lists->dealt < lists->size; lists->dealt += size) {
        size = strlen(lists->text + lists->dealt) + 1;
        if (size > (size_t)(end - to))
            break;
        to = mempcpy(to, lists->text + lists->dealt, size);
    }
}
