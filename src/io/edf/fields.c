/* The texts in an output's header that have a syntax: the patient, the recording and each signal's prefiltering. */
#include "core/params/text.h"
#include "io/edf/plan.h"
#include "util/utf8.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <time.h>

#define FIELD_WIDTH 80
#define FIELD_SIZE  EDF_TEXT(FIELD_WIDTH)

static const char months[] = "JANFEBMARAPRMAYJUNJULAUGSEPOCTNOVDEC";

void edf_copy_text(char *to, size_t size, const char *text)
{
    const size_t length = utf8_prefix(text, strnlen(text, size - 1));
    memcpy(to, text, length);
    to[length] = 0;
}

/* What follows `count` words, each with one space after it; NULL if there are fewer. */
static const char *after_words(const char *text, int count)
{
    for (; count; count--) {
        const size_t length = strcspn(text, " ");
        if (!length)
            return NULL;
        text += length + (text[length] == ' ');
    }
    return text;
}

/* Whether a word is a date such as "02-MAY-1951", or "X" for an unknown date. */
static bool is_date(const char *word)
{
    int day, year, length = 0;
    char month[4];
    if (strcspn(word, " ") == 1)
        return *word == 'X';
    /* NOLINTNEXTLINE(cert-err34-c): the widths bound the numbers */
    return sscanf(word, "%2d-%3[A-Z]-%4d%n", &day, month, &year, &length) == 3 && length == 11 &&
           strcspn(word, " ") == 11 && day >= 1 && day <= 31 && strstr(months, month);
}

/* The patient field's words are a code, the sex, the date of birth and a name. Free text may follow them. */
static void conform_patient(char patient[FIELD_SIZE])
{
    const char *sex = after_words(patient, 1);
    if (after_words(patient, 4) && strchr("MFX", *sex) && sex[1] == ' ' && is_date(sex + 2))
        return;
    char text[2 * FIELD_SIZE];
    snprintf(text, sizeof(text), "X X X X%s%s", *patient ? " " : "", patient);
    edf_copy_text(patient, FIELD_SIZE, text);
}

/* The recording field's words are "Startdate", the header's date, and codes for the study, the technician and the
 * equipment. */
static void conform_recording(char recording[FIELD_SIZE], double start)
{
    const char *own = after_words(recording, 1);
    const bool dated = !strncmp(recording, "Startdate ", 10) && is_date(own);
    const char *rest = dated ? after_words(own, 1) : recording;
    char date[40] = "X", text[2 * FIELD_SIZE];
    struct tm t;
    if (!isnan(start) && !(dated && *own == 'X') && gmtime_r(&(time_t){ (time_t)start }, &t))
        snprintf(date, sizeof(date), "%02d-%.3s-%d", t.tm_mday, &months[(size_t)3 * t.tm_mon], t.tm_year + 1900);
    const char *codes = dated && after_words(rest, 3) ? "" : *rest ? "X X X " : "X X X";
    snprintf(text, sizeof(text), "Startdate %s %s%s", date, codes, rest);
    edf_copy_text(recording, FIELD_SIZE, text);
}

void edf_conform_fields(edf_header *h)
{
    if (h->kind || !*h->patient)
        conform_patient(h->patient);
    if (h->kind || !*h->recording)
        conform_recording(h->recording, h->start);
}

/* Puts `word` in place of the characters from `begin` to `end`. If the field overflows, its beginning is lost. */
static void splice(char field[FIELD_SIZE], size_t begin, size_t end, const char *word)
{
    char text[2 * FIELD_SIZE];
    snprintf(text, sizeof(text), "%.*s%s%s%s", (int)begin, field, begin && !field[begin] ? " " : "", word, field + end);
    const char *first = text;
    while (strlen(first) > FIELD_WIDTH)
        first += strcspn(first, " ") + (strchr(first, ' ') != NULL);
    edf_copy_text(field, FIELD_SIZE, first);
}

static void add_word(char field[FIELD_SIZE], const char *word)
{
    const char *found = strstr(field, word);
    if (!found || (found > field && found[-1] != ' '))
        splice(field, strlen(field), strlen(field), word);
}

/* Reads a value such as "0.1Hz", " 417 Hz", "1kHz", "10s" or "DC" into hertz or NaN. Returns its end. */
static const char *parse_cutoff(const char *text, double *hertz)
{
    char number[32] = "";
    text += strspn(text, " ");
    const size_t digits = strspn(text, "0123456789.,");
    for (size_t i = 0; i < digits && i < sizeof(number) - 1; i++)
        number[i] = (char)(text[i] == ',' ? '.' : text[i]);
    if (!text_to_real(number, hertz))
        *hertz = NAN;

    const char *unit = text + digits + strspn(text + digits, " ");
    if (!strncasecmp(unit, "kHz", 3))
        *hertz *= 1000;
    else if (*unit == 's' && !isalpha((unsigned char)unit[1])) /* a time constant */
        *hertz = 1 / (2 * M_PI * *hertz);
    else if (strncasecmp(unit, "Hz", 2) != 0)
        unit = text + digits;
    return unit + strcspn(unit, " ;,");
}

/* Filters add up, so the field keeps the highest "HP:" and the lowest "LP:". */
static void add_cutoff(char field[FIELD_SIZE], const char *key, double hertz)
{
    edf_number number = "0";
    char word[40];
    edf_print_duration(number, hertz);
    snprintf(word, sizeof(word), "%s%sHz", key, number);
    if (*key == 'H' && !strcasecmp(field, "DC"))
        *field = 0;
    const char *found = strcasestr(field, key);
    if (!found) {
        add_word(field, word);
        return;
    }
    double old;
    const char *end = parse_cutoff(found + strlen(key), &old);
    if (!(old > 0) || (*key == 'H' ? hertz > old : hertz < old))
        splice(field, (size_t)(found - field), (size_t)(end - field), word);
}

static void add_stop(char field[FIELD_SIZE], const op_effects *step)
{
    edf_number low = "0", high = "";
    char word[64];
    edf_print_duration(low, step->stop_low);
    if (step->stop_high)
        edf_print_duration(high, step->stop_high);
    snprintf(word, sizeof(word), "N:%s%s%sHz", low, step->stop_high ? "-" : "", high);
    add_word(field, word);
}

static void add_step(char field[FIELD_SIZE], const op_effects *step)
{
    if (step->traits & GSIG_OP_DEMODULATES || step->shift) /* earlier cutoffs no longer apply once frequencies move */
        *field = 0;
    if (step->highpass)
        add_cutoff(field, "HP:", step->highpass);
    if (step->lowpass)
        add_cutoff(field, "LP:", step->lowpass);
    if (step->stop_low)
        add_stop(field, step);
    if (!step->highpass && !step->lowpass && !step->stop_low && !step->flat)
        add_word(field, step->name);
}

void edf_describe_filters(edf_plan *p, const writer *w)
{
    const processing *done = output_processing(w->output);
    for (int i = 0; done->known && i < p->header.n_signals; i++) {
        const track *t = p->slots[i].track;
        if (!t || !t->channel.filtered)
            continue;
        for (int step = 0; step < done->n_steps; step++)
            add_step(p->header.signals[i].filters, &done->steps[step]);
        if (t->part->like && t->part->format.rate < gsig_source_format(t->part->like)->rate)
            add_cutoff(p->header.signals[i].filters, "LP:", t->part->format.rate / 2);
    }
}
