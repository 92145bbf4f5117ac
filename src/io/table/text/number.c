#include "io/table/text/number.h"

#include <math.h>
#include <string.h>

#define MAX_NUMBER 400 /* bytes; %f writes 317 at most */

const double powers_of_ten[] = { 1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22 };

long double power_of_ten(int exponent)
{
    return exponent >= 0 && exponent <= MAX_EXACT_POWER ? powers_of_ten[exponent] : powl(10, exponent);
}

/* The length of the first of `marks` that `s` starts with, or 0. `marks` ends with NULL. */
static size_t starts_with_any(span s, const char *const *marks)
{
    for (; *marks; marks++)
        if (span_starts(s, *marks))
            return strlen(*marks);
    return 0;
}

/* Spaces, including the no-break spaces of Latin-1 and UTF-8. */
static const char *const spaces[] = { " ", "\xA0", "\xC2\xA0", "\xE2\x80\xAF", "\xE2\x80\x89", NULL };

static span trim_spaces(span s)
{
    for (size_t size; (size = starts_with_any(s, spaces));)
        s.begin += size;
    for (size_t size = 3; size;) {
        const bool is_space = span_size(s) >= size && starts_with_any((span){ s.end - size, s.end }, spaces) == size;
        s.end -= is_space ? size : 0;
        size = is_space ? 3 : size - 1;
    }
    return s;
}

static size_t separator_size(span s, char mark)
{
    const char *const others[] = { mark == '.' ? "," : ".", "'", "\xE2\x80\x99", NULL };
    return starts_with_any(s, spaces) + starts_with_any(s, others);
}

/* Copies the digits before the mark. Returns NULL if the separators do not group the digits in threes. */
static char *copy_whole(span *s, char mark, char *to)
{
    const char *first = to;
    for (int group = 0;; group++) {
        const char *start = to;
        while (s->begin < s->end && is_digit(*s->begin))
            *to++ = *s->begin++;
        const size_t separator = separator_size(*s, mark);
        if (group ? to - start != 3 : separator && (to == start || to - start > 3 || *first == '0'))
            return NULL;
        if (!separator)
            return to;
        s->begin += separator;
    }
}

/* Converts full-width signs and digits (U+FF01 on), which East Asian input methods type, to ASCII. */
static span narrow(span s, char *to)
{
    const char *begin = to;
    for (const char *c = s.begin; c < s.end; c++) {
        const bool wide = s.end - c > 2 && c[0] == '\xEF' && c[1] == '\xBC' && (c[2] & 0xC0) == 0x80;
        *to++ = (char)(wide ? ' ' + (c[2] & 0x3F) : *c);
        c += wide ? 2 : 0;
    }
    *to = 0;
    return (span){ begin, to };
}

/* Rewrites a number in C's syntax, into `plain`. Returns an empty span if that fails. */
static span normalise(span s, char mark, char plain[MAX_NUMBER + 1])
{
    static const char *const minuses[] = { "-", "\xE2\x88\x92", "\xE2\x80\x93", NULL };
    const span nothing = span_of("");
    if (span_size(s) > MAX_NUMBER)
        return nothing;
    char ascii[MAX_NUMBER + 1];
    s = trim_spaces(memchr(s.begin, '\xEF', span_size(s)) ? narrow(s, ascii) : s);
    char *to = plain;
    const size_t minus = starts_with_any(s, minuses);
    if (minus)
        *to++ = '-';
    s.begin += minus ? minus : span_starts(s, "+");
    if (!(to = copy_whole(&s, mark, to)))
        return nothing;
    for (const char *c = s.begin; c < s.end; c++) {
        if (*c == '.' && mark != '.')
            return nothing;
        *to++ = (char)(*c == mark ? '.' : (*c | 32) == 'd' ? 'e' : *c);
    }
    *to = 0;
    return (span){ plain, to };
}

bool number_read(span text, char mark, double *value)
{
    if (number_scan(text.begin, mark, value) == text.end)
        return true;
    char buffer[MAX_NUMBER + 1];
    const span plain = normalise(text, mark, buffer);
    const double sign = *plain.begin == '-' ? -1 : 1;
    decimal d;
    if (decimal_scan(plain.begin, '.', &d) == plain.end) {
        if (!charconv_read(plain.begin, plain.end, value))
            *value = sign * (d.exponent + d.count > 0 ? INFINITY : 0);
        return true;
    }
    *value = sign * INFINITY;
    const span size = { plain.begin + (sign < 0), plain.end };
    return span_is(size, "inf|infinity|∞") || span_starts(size, "1.#INF") || span_is(size, "1.#j");
}

bool number_read_long(span text, char mark, long double *value, int *exponent)
{
    decimal d;
    if (decimal_scan(text.begin, mark, &d) != text.end) {
        char buffer[MAX_NUMBER + 1];
        const span plain = normalise(text, mark, buffer);
        if (decimal_scan(plain.begin, '.', &d) != plain.end)
            return false;
    }
    *exponent = d.exponent;
    if (d.count > MAX_DIGITS) {
        double near = 0;
        if (!number_read(text, mark, &near))
            return false;
        *value = near;
    } else {
        const long double digits = d.negative ? -(long double)d.digits : d.digits;
        *value = d.exponent < 0 ? digits / power_of_ten(-d.exponent) : digits * power_of_ten(d.exponent);
    }
    return fabsl(*value) < 1e300;
}

/* Whether `text` is NaN as Microsoft's C library printed it: 1.#QNAN0, -1.#IND00 and so on. */
static bool is_windows_nan(span text)
{
    text.begin += span_starts(text, "-");
    if (span_size(text) < 6 || text.begin[0] != '1' || text.begin[2] != '#')
        return false;
    text.begin += 3;
    return span_starts(text, "IND") || span_starts(text, "QNAN") || span_starts(text, "SNAN");
}

bool number_is_missing(span text)
{
    text = trim_spaces(text);
    return !span_size(text) || is_windows_nan(text) ||
           span_is(text, "nan|-nan|+nan|na|n/"
                         "a|<na>|nat|null|none|missing|-|--|---|–|—|?|.|nan(ind)|-nan(ind)|" SPREADSHEET_ERRORS);
}

char *number_write(char *to, double value, char mark)
{
    char *end = charconv_write(to, value), *point = mark == '.' ? NULL : memchr(to, '.', (size_t)(end - to));
    if (point)
        *point = mark;
    return end;
}

char *number_write_fixed(char *to, int64_t count, int places, char mark)
{
    char digits[CHARCONV_SIZE], *const end = digits + sizeof(digits), *at = end;
    uint64_t rest = count < 0 ? -(uint64_t)count : (uint64_t)count;
    for (int written = 0; rest || written <= places; written++, rest /= 10) {
        if (written == places && places)
            *--at = mark;
        *--at = (char)('0' + rest % 10);
    }
    if (count < 0)
        *--at = '-';
    return mempcpy(to, at, (size_t)(end - at));
}
