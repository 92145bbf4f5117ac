/* Reading and writing the numbers in a table. `mark` is the decimal point or comma. */
#ifndef IO_TABLE_TEXT_NUMBER_H
#define IO_TABLE_TEXT_NUMBER_H

#include "io/table/text/cells.h"
#include "io/table/text/charconv.h"

#define MAX_DIGITS      19 /* decimal digits that 64 bits hold */
#define MAX_EXACT_POWER 22 /* the largest power of ten that is exact in a double */

/* digits x 10^exponent */
typedef struct decimal {
    uint64_t digits; /* meaningless if there were over MAX_DIGITS */
    int count, exponent;
    bool negative;
} decimal;

extern const double powers_of_ten[MAX_EXACT_POWER + 1];

static inline const char *scan_digits(const char *at, uint64_t *digits)
{
    uint64_t n = *digits;
    for (; is_digit(*at); at++)
        n = 10 * n + (uint64_t)(*at - '0');
    *digits = n;
    return at;
}

/* Reads a plain number such as -1.5e3, which must be followed by some other byte. Returns what follows, or NULL. */
static inline const char *decimal_scan(const char *at, char mark, decimal *d)
{
    *d = (decimal){ .negative = *at == '-' };
    const char *whole = at + (d->negative | (*at == '+'));
    at = scan_digits(whole, &d->digits);
    d->count = (int)(at - whole);
    if (*at == mark) {
        const char *fraction = at + 1;
        at = scan_digits(fraction, &d->digits);
        d->exponent = (int)(fraction - at);
        d->count -= d->exponent;
    }
    if ((*at | 32) == 'e') {
        const char *first = at + 1 + (at[1] == '-' || at[1] == '+');
        uint64_t power = 0;
        const int sign = at[1] == '-' ? -1 : 1;
        at = scan_digits(first, &power);
        if (at == first || at - first > 4)
            return NULL;
        d->exponent += sign * (int)power;
    }
    return d->count ? at : NULL;
}

/* As decimal_scan(), but gives the nearest double. Leaves a few rare cases to number_read(). */
static inline const char *number_scan(const char *at, char mark, double *value)
{
    decimal d;
    const char *end = decimal_scan(at, mark, &d);
    if (!end)
        return NULL;
    if (d.count > MAX_DIGITS || d.digits >> 53 || d.exponent < -MAX_EXACT_POWER || d.exponent > MAX_EXACT_POWER)
        return charconv_read(at + (*at == '+'), end, value) ? end : NULL;
    /* Both operands are exact, so the one rounding is right. */
    const double digits = (double)(int64_t)d.digits * (1 - 2 * d.negative);
    *value = d.exponent < 0 ? digits / powers_of_ten[-d.exponent] : digits * powers_of_ten[d.exponent];
    return end;
}

/* Reads a whole cell as a number. Also accepts thousands separators, a typeset minus, Fortran's D and infinity. */
bool number_read(span text, char mark, double *value);

/* As number_read() for a finite number, to 19 digits. `exponent` gets the power of ten of the last digit. */
bool number_read_long(span text, char mark, long double *value, int *exponent);

/* Whether a cell is a missing value: empty, NaN, NA and the like. */
bool number_is_missing(span text);

/* Both write at most CHARCONV_SIZE bytes, and return their end. number_write_fixed() writes count / 10^places. */
char *number_write(char *to, double value, char mark);
char *number_write_fixed(char *to, int64_t count, int places, char mark);

long double power_of_ten(int exponent);

#endif
