#include "core/params/text.h"
#include "util/utf8.h"

#include <gpusig/op.h>

#include <ctype.h>
#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define MAX_NAME 48

static locale_t c_locale;

static void make_c_locale(void)
{
    c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

/* Returns the calling thread's locale, to be put back with uselocale(). */
static locale_t use_c_locale(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_c_locale);
    return uselocale(c_locale);
}

const char *text_to_real(const char *text, double *value)
{
    char *end;
    const locale_t callers = use_c_locale();
    *value = strtod(text, &end);
    uselocale(callers);
    return end != text && isfinite(*value) ? end : NULL;
}

void text_from_real(double value, char *text, size_t size)
{
    const locale_t callers = use_c_locale();
    snprintf(text, size, "%.15g", value);
    if (size && strtod(text, NULL) != value)
        snprintf(text, size, "%.17g", value);
    uselocale(callers);
}

void text_from_real_17(double value, char *text, size_t size)
{
    const locale_t callers = use_c_locale();
    snprintf(text, size, "%.17g", value);
    uselocale(callers);
}

/* value x unit, rounded to 15 digits, so that 1.1 x 1000 is exactly 1100. */
static double times_unit(double value, double unit)
{
    char text[32];
    const locale_t callers = use_c_locale();
    snprintf(text, sizeof(text), "%.15g", value * unit);
    const double product = strtod(text, NULL);
    uselocale(callers);
    return unit == 1 ? value : product;
}

gsig_status gsig_parse_hz(const char *text, double *hz)
{
    const char *rest = text ? text_to_real(text, hz) : NULL;
    if (rest) {
        const double unit = *rest == 'k' || *rest == 'K' ? 1e3 : *rest == 'M' ? 1e6 : *rest == 'G' ? 1e9 : 1;
        rest += unit != 1;
        *hz = times_unit(*hz, unit);
        if (isfinite(*hz) && (!*rest || !strcasecmp(rest, "Hz")))
            return GSIG_OK;
    }
    return FAIL(GSIG_ERROR_INVALID, "'%s' is not a frequency such as 50, 44.1k or 2.4M", text ? text : "");
}

/* Levenshtein's distance, ignoring case, over the first MAX_NAME characters. */
static int edit_distance(const char *a, const char *b)
{
    const int n = (int)strnlen(b, MAX_NAME);
    int row[MAX_NAME + 1];
    for (int j = 0; j <= MAX_NAME; j++)
        row[j] = j;
    for (int i = 0; a[i] && i < MAX_NAME; i++) {
        int diagonal = row[0]++;
        for (int j = 0; j < n; j++) {
            const int replace = diagonal + (tolower((unsigned char)a[i]) != tolower((unsigned char)b[j]));
            const int insert = MIN(row[j], row[j + 1]) + 1;
            diagonal = row[j + 1];
            row[j + 1] = MIN(replace, insert);
        }
    }
    return row[n];
}

void suggestion_offer(suggestion *s, const char *name)
{
    const int distance = edit_distance(s->typed, name);
    if (distance <= 1 + (int)strlen(name) / 4 && (!s->best || distance < s->distance)) {
        s->best = name;
        s->distance = distance;
    }
}

const char *suggestion_hint(suggestion *s)
{
    if (!s->best)
        return "";
    snprintf(s->hint, sizeof(s->hint), "; did you mean '%s'?", s->best);
    return s->hint;
}

bool text_is_utf8(const char *text, size_t size)
{
    return utf8_prefix(text, size) == size;
}

char *text_to_utf8(const char *text, size_t size)
{
    const bool valid = text_is_utf8(text, size);
    char *copy = valid ? malloc(size + 1) : text_convert("UTF-8", "CP1252", 1, text, &size);
    if (!copy)
        return NULL;
    const char *from = valid ? text : copy;
    for (size_t i = 0; i < size; i++)
        copy[i] = (char)((unsigned char)from[i] < ' ' || from[i] == 0x7F ? ' ' : from[i]);
    copy[size] = 0;
    return copy;
}

char *text_copy_lines(const char *text)
{
    return text_is_utf8(text, strlen(text)) ? strdup(text) : text_to_utf8(text, strlen(text));
}
