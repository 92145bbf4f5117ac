#include "io/edf/header.h"

#include "core/params/text.h"
#include "io/recording/parts.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#define FIRST_YEAR 1985 /* the first of the hundred years that two digits stand for */

static const char edf_version[] = "0       ", bdf_version[] = "\377BIOSEMI";

typedef struct opening {
    char version[8], patient[80], recording[80], date[8], time[8], size[8], notes[44], records[8], duration[8],
        signals[4];
} opening;
_Static_assert(sizeof(opening) == EDF_BLOCK, "it is read and written in place");

/* The signal fields. The file has the first field for every signal, then the second, and so on. */
static const struct field {
    size_t offset, size;
    bool number;
} fields[] = {
    { offsetof(edf_signal, label), 16, false },        { offsetof(edf_signal, transducer), 80, false },
    { offsetof(edf_signal, unit), 8, false },          { offsetof(edf_signal, physical[LOW]), 8, true },
    { offsetof(edf_signal, physical[HIGH]), 8, true }, { offsetof(edf_signal, digital[LOW]), 8, true },
    { offsetof(edf_signal, digital[HIGH]), 8, true },  { offsetof(edf_signal, filters), 80, false },
    { offsetof(edf_signal, samples_text), 8, true },   { offsetof(edf_signal, notes), 32, false },
};

/* Reads a text field, which some files pad with NULs, or on the left. */
static gsig_status take_text(char *to, const char *from, size_t size)
{
    char *text = text_to_utf8(from, strnlen(from, size));
    if (!text)
        return fail_memory();
    const char *first = text + strspn(text, " ");
    size_t length = strlen(first);
    while (length && first[length - 1] == ' ')
        length--;
    memcpy(to, first, length);
    to[length] = 0;
    free(text);
    return GSIG_OK;
}

/* Reads a number field, which some files write with a decimal comma. */
static double take_number(edf_number to, const char *from, size_t size)
{
    size_t first = 0, length = 0;
    while (first < size && from[first] == ' ')
        first++;
    for (size_t i = first; i < size && from[i]; i++) {
        const bool plain = from[i] >= ' ' && from[i] <= '~';
        to[i - first] = (char)(from[i] == ',' ? '.' : plain ? from[i] : '?');
        length = from[i] == ' ' ? length : i - first + 1;
    }
    to[length] = 0;
    return edf_parse(to);
}

/* -1 if `value` is not a valid count. */
static int64_t as_count(double value)
{
    return value >= 0 && value <= EDF_MAX_NUMBER && value == floor(value) ? (int64_t)value : -1;
}

static int64_t take_count(const char *from, size_t size)
{
    edf_number text;
    return as_count(take_number(text, from, size));
}

/* "dd.mm.yy" or "hh.mm.ss", with any separator. */
static bool take_triple(const char from[8], int numbers[3])
{
    for (int i = 0; i < 3; i++, from += 3) {
        numbers[i] = (int)take_count(from, 2);
        if (numbers[i] < 0 || (i < 2 && isdigit((unsigned char)from[2])))
            return false;
    }
    return true;
}

int edf_width(const uint8_t head[EDF_BLOCK])
{
    opening o;
    memcpy(&o, head, sizeof(o));
    if (!memcmp(o.version, bdf_version, sizeof(o.version)))
        return 3;
    if (o.version[0] != '0' || take_count(o.version, sizeof(o.version)) || (o.version[1] && o.version[1] != ' '))
        return 0;

    /* A table may begin in the same way. */
    int numbers[3];
    const bool dated = take_triple(o.date, numbers) && take_triple(o.time, numbers) &&
                       !isspace((unsigned char)o.date[2]) && !isspace((unsigned char)o.date[5]);
    const int64_t n_signals = take_count(o.signals, sizeof(o.signals));
    return dated || take_count(o.size, sizeof(o.size)) == (n_signals + 1) * EDF_BLOCK ? 2 : 0;
}

/* EDF+ repeats the date with the whole year, as "Startdate 02-MAR-2002". */
static int whole_year(const edf_header *h, int digits)
{
    const size_t at = strlen("Startdate 02-MAR-");
    const int64_t year = strncmp(h->recording, "Startdate ", 10) || strlen(h->recording) < at + 4
                             ? -1
                             : take_count(h->recording + at, 4);
    if (year >= 1900 && year % 100 == digits)
        return (int)year;
    return FIRST_YEAR + (digits + 100 - FIRST_YEAR % 100) % 100;
}

static double take_start(const edf_header *h, const opening *o)
{
    int date[3], time[3];
    if (!take_triple(o->date, date) || !take_triple(o->time, time) || time[0] > 23 || time[1] > 59 || time[2] > 60)
        return NAN;
    struct tm day = { .tm_mday = date[0], .tm_mon = date[1] - 1, .tm_year = whole_year(h, date[2]) - 1900 };
    const double midnight = (double)timegm(&day);
    return day.tm_mday == date[0] && day.tm_mon == date[1] - 1 ? midnight + time[0] * 3600 + time[1] * 60 + time[2]
                                                               : NAN;
}

void edf_lay_out(edf_header *h)
{
    h->record_size = 0;
    for (edf_signal *s = h->signals; s < h->signals + h->n_signals; s++) {
        s->offset = h->record_size;
        h->record_size += s->samples * h->width;
    }
}

bool edf_calibrate(edf_signal *s)
{
    const double low = edf_parse(s->physical[LOW]), first = edf_parse(s->digital[LOW]);
    s->gain = (edf_parse(s->physical[HIGH]) - low) / (edf_parse(s->digital[HIGH]) - first);
    s->base = low - s->gain * first;
    return isnormal(s->gain) && isfinite(s->base);
}

static gsig_status check_signal(const reader *r, edf_signal *s, int number)
{
    s->annotations = !strcasecmp(s->label, "EDF Annotations") || !strcasecmp(s->label, "BDF Annotations");
    s->samples = as_count(edf_parse(s->samples_text));
    if (s->samples < 1)
        return FAIL(GSIG_ERROR_DATA, "%s: the header is damaged: signal %d (%s) has '%s' samples in a record",
                    r->input.name, number, s->label, s->samples_text);
    return GSIG_OK;
}

/* Calibrates every signal. Unused channels are often saved with no range. */
static void calibrate_all(reader *r, edf_header *h)
{
    const edf_signal *first = NULL;
    int count = 0;
    for (edf_signal *s = h->signals; s < h->signals + h->n_signals; s++) {
        if (edf_calibrate(s) || s->annotations)
            continue;
        first = count++ ? first : s;
        *s->unit = *s->physical[LOW] = 0;
        s->gain = 1;
        s->base = 0;
    }
    if (first)
        reader_warn(r, "%d signal%s no usable range in the header, so the stored integers are given; the first is %s",
                    count, count > 1 ? "s have" : " has", first->label);
}

static gsig_status read_signals(reader *r, edf_header *h)
{
    char *text = malloc((size_t)h->n_signals * EDF_BLOCK);
    h->signals = calloc((size_t)h->n_signals, sizeof(*h->signals));
    gsig_status status =
        text && h->signals ? input_peek(&r->input, EDF_BLOCK, text, (size_t)h->n_signals * EDF_BLOCK) : fail_memory();
    const char *from = text;
    for (const struct field *f = fields; f < fields + COUNT(fields); f++) {
        for (int i = 0; i < h->n_signals && !status; i++, from += f->size) {
            char *to = (char *)&h->signals[i] + f->offset;
            if (f->number)
                take_number(to, from, f->size);
            else
                status = take_text(to, from, f->size);
        }
    }
    free(text);
    for (int i = 0; i < h->n_signals && !status; i++)
        status = check_signal(r, &h->signals[i], i + 1);
    return status;
}

/* The header's size follows from the count of signals, unless the file's size confirms a larger declared size. */
static void check_size(reader *r, edf_header *h, int64_t declared)
{
    if (declared > h->size && h->records > 0 && (r->input.size - declared) % h->records == 0 &&
        (r->input.size - declared) / h->records == h->record_size)
        h->size = declared;
    if (declared != h->size)
        reader_warn(r, "the header gives its own size wrongly; it is taken as %" PRId64 " bytes", h->size);
}

gsig_status edf_read_header(reader *r, edf_header *h)
{
    opening o;
    TRY(input_peek(&r->input, 0, &o, sizeof(o)));
    h->n_signals = (int)take_count(o.signals, sizeof(o.signals));
    h->size = (int64_t)(MAX(h->n_signals, 0) + 1) * EDF_BLOCK;
    if (r->input.size < h->size)
        return FAIL(GSIG_ERROR_DATA, "%s: truncated: the header takes %" PRId64 " bytes, but there are %" PRId64,
                    r->input.name, h->size, r->input.size);
    if (h->n_signals < 1)
        return FAIL(GSIG_ERROR_DATA, "%s: the header is damaged: it gives no number of signals", r->input.name);

    TRY(take_text(h->patient, o.patient, sizeof(o.patient)));
    TRY(take_text(h->recording, o.recording, sizeof(o.recording)));
    TRY(take_text(h->notes, o.notes, sizeof(o.notes)));
    if (*h->notes && (!strncmp(h->notes + 1, "DF+C", 4) || !strncmp(h->notes + 1, "DF+D", 4)))
        h->kind = h->notes[4];
    h->duration = take_number(h->duration_text, o.duration, sizeof(o.duration));
    h->records = take_count(o.records, sizeof(o.records));
    h->start = take_start(h, &o);
    TRY(read_signals(r, h));
    calibrate_all(r, h);
    edf_lay_out(h);
    check_size(r, h, take_count(o.size, sizeof(o.size)));
    return GSIG_OK;
}

/* The ASCII transliteration of the UTF-8 character at `c`, since the header is ASCII. */
static const char *transliterate(const char *c)
{
    static const char *const equivalents[][2] = { { "µ", "u" },  { "μ", "u" },   { "°", "deg" }, { "²", "2" },
                                                  { "³", "3" },  { "Ω", "Ohm" }, { "ä", "ae" },  { "ö", "oe" },
                                                  { "ü", "ue" }, { "ß", "ss" },  { "é", "e" },   { "è", "e" } };
    for (int i = 0; i < COUNT(equivalents); i++)
        if (!strncmp(c, equivalents[i][0], strlen(equivalents[i][0])))
            return equivalents[i][1];
    return ((unsigned char)*c & 0xC0) == 0x80 ? "" : "_";
}

static void put_text(char *to, size_t size, const char *text)
{
    const char *end = to + size;
    memset(to, ' ', size);
    for (; *text; text++) {
        const char plain[] = { *text, 0 };
        for (const char *c = *text >= ' ' && *text <= '~' ? plain : transliterate(text); *c && to < end; c++)
            *to++ = *c;
    }
}

static void put_count(char *to, size_t size, int64_t count)
{
    char text[24];
    snprintf(text, sizeof(text), "%" PRId64, count);
    put_text(to, size, text);
}

bool edf_holds_time(double start)
{
    const double first = (double)timegm(&(struct tm){ .tm_mday = 1, .tm_year = FIRST_YEAR - 1900 });
    return start >= first && start < (double)timegm(&(struct tm){ .tm_mday = 1, .tm_year = FIRST_YEAR - 1800 });
}

static void put_start(opening *o, double start)
{
    struct tm t = { .tm_mday = 1, .tm_year = FIRST_YEAR - 1900 }; /* EDF+'s value for an unknown date */
    if (!isnan(start))
        gmtime_r(&(time_t){ (time_t)start }, &t);
    char text[80];
    snprintf(text, sizeof(text), "%02d.%02d.%02d", t.tm_mday, t.tm_mon + 1, t.tm_year % 100);
    put_text(o->date, sizeof(o->date), text);
    snprintf(text, sizeof(text), "%02d.%02d.%02d", t.tm_hour, t.tm_min, t.tm_sec);
    put_text(o->time, sizeof(o->time), text);
}

static void put_opening(opening *o, const edf_header *h)
{
    memcpy(o->version, h->width == 3 ? bdf_version : edf_version, sizeof(o->version));
    put_text(o->patient, sizeof(o->patient), h->patient);
    put_text(o->recording, sizeof(o->recording), h->recording);
    put_start(o, h->start);
    put_count(o->size, sizeof(o->size), (int64_t)(h->n_signals + 1) * EDF_BLOCK);
    const char kind[] = { h->width == 3 ? 'B' : 'E', 'D', 'F', '+', h->kind, 0 };
    put_text(o->notes, sizeof(o->notes), h->kind ? kind : h->width == 3 ? "24BIT" : h->notes);
    put_count(o->records, sizeof(o->records), h->records);
    put_text(o->duration, sizeof(o->duration), h->duration_text);
    put_count(o->signals, sizeof(o->signals), h->n_signals);
}

gsig_status edf_write_header(gsig_output *output, const edf_header *h)
{
    const size_t size = (size_t)(h->n_signals + 1) * EDF_BLOCK;
    char *text = malloc(size);
    if (!text)
        return fail_memory();
    put_opening((opening *)text, h);
    char *to = text + EDF_BLOCK;
    for (const struct field *f = fields; f < fields + COUNT(fields); f++) {
        for (const edf_signal *s = h->signals; s < h->signals + h->n_signals; s++, to += f->size) {
            if (f->offset == offsetof(edf_signal, samples_text))
                put_count(to, f->size, s->samples);
            else
                put_text(to, f->size, (const char *)s + f->offset);
        }
    }
    const gsig_status status = gsig_output_write(output, text, size);
    free(text);
    return status;
}
