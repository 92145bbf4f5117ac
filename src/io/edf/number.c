/* Numbers in EDF's eight characters, the same in every locale. */
#include "core/params/text.h"
#include "io/edf/header.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WIDTH 8

double edf_parse(const char *text)
{
    double value;
    const char *rest = text_to_real(text, &value);
    return rest && !*rest ? value : NAN;
}

/* Leaves the text alone if the number does not fit. */
static bool keep(edf_number text, const char *number)
{
    if (strlen(number) > WIDTH)
        return false;
    memcpy(text, number, strlen(number) + 1);
    return true;
}

/* digits / 10^places */
static bool print_plain(edf_number text, double digits, int places)
{
    if (!(fabs(digits) <= EDF_MAX_NUMBER))
        return false;
    int64_t n = (int64_t)fabs(digits);
    for (; places && n % 10 == 0; places--)
        n /= 10;
    const int64_t unit = llround(pow(10, places));
    char number[64];
    snprintf(number, sizeof(number), "%s%" PRId64 "%s%.*" PRId64, digits < 0 ? "-" : "", n / unit, places ? "." : "",
             places, n % unit);
    return keep(text, number);
}

static double round_outward(double value, int side)
{
    return side == LOW ? floor(value) : ceil(value);
}

void edf_print_limit(edf_number text, double value, int side, double slack)
{
    *text = 0;
    for (int places = WIDTH - 2; places >= 0 && !*text; places--)
        print_plain(text, round_outward(value * pow(10, places), side), places);
    const double miss = *text ? fabs(edf_parse(text) - value) : INFINITY;
    if (miss <= slack)
        return;

    const int top = (int)floor(log10(fabs(value)));
    for (int exponent = top - WIDTH + 1; exponent <= top + 1; exponent++) {
        char number[64];
        snprintf(number, sizeof(number), "%.0fe%d", round_outward(value / pow(10, exponent), side), exponent);
        if (fabs(edf_parse(number) - value) < miss && keep(text, number))
            return;
    }
}

double edf_print_duration(edf_number text, double seconds)
{
    for (int places = WIDTH - 2; places >= 0; places--)
        if (print_plain(text, round(seconds * pow(10, places)), places))
            return edf_parse(text);
    return 0;
}
