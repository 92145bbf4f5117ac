#include "io/table/detect/no_value.h"

#include "core/params/text.h"
#include "io/table/text/number.h"

#include <float.h>
#include <math.h>

typedef struct value_range {
    double least, most; /* of a column's values that are not codes; NaN if there are none */
    bool reported;
} value_range;

/* The codes of weather stations and loggers, well logs (-999.25), SCPI instruments (9.9e37, 9.91e37), netCDF
 * (9.96921e36) and climate models (1e20, -9.99e33, -1e34); then the ends of the integer and floating-point types. Some
 * are listed a second time, as float32 rounds them. */
static const double usual_codes[] = {
    -99,
    -99.9,
    -99.99,
    -999,
    -999.9,
    -999.99,
    -999.999,
    -999.25,
    -9999,
    -9999.9,
    -9999.99,
    -9999.999,
    -99999,
    -99999.9,
    -99999.99,
    -999999,
    -9999999,
    -6999,
    -7999,
    -888,
    -8888,
    999,
    999.9,
    999.99,
    9999,
    9999.9,
    9999.99,
    99999,
    99999.9,
    999999,
    9999999,
    9.9e37,
    -9.9e37,
    9.91e37,
    9.99e37,
    (float)9.9e37,
    (float)9.91e37,
    9.96921e36,
    (float)9.96921e36,
    1e20,
    (float)1e20,
    1e30,
    -1e30,
    -9.99e33,
    -1e34,
    1e38,
    -1e38,
    1e99,
    INT16_MIN,
    -INT16_MAX,
    INT16_MAX,
    UINT16_MAX,
    INT32_MIN,
    INT32_MAX,
    UINT32_MAX,
    FLT_MAX,
    -FLT_MAX,
    3.4028235e38,
    -3.4028235e38,
    3.402823e38,
    -3.402823e38,
    DBL_MAX,
    -DBL_MAX,
};

static unsigned hash_of(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof(bits));
    return (unsigned)(bits * 0x9E3779B97F4A7C15U >> (64 - CODE_BITS));
}

/* A quick test, which every code and few other numbers pass. */
static bool may_be_code(const no_value_codes *n, double value)
{
    const unsigned hash = hash_of(value);
    return n->hashed[hash >> 3] >> (hash & 7) & 1;
}

static void add_code(no_value_codes *n, double code)
{
    n->smallest = fmin(n->smallest, fabs(code));
    const unsigned hash = hash_of(code);
    n->hashed[hash >> 3] |= (uint8_t)(1 << (hash & 7));
    n->codes[n->count++] = code;
}

gsig_status no_value_start(no_value_codes *n, const table *t)
{
    *n = (no_value_codes){ .table = t, .smallest = INFINITY };
    const char *list = t->reader->params.missing;
    if (list && !strcmp(list, "none"))
        return GSIG_OK;
    for (const char *at = list; at; at = *at ? at + 1 : NULL) {
        double code;
        if (!(at = text_to_real(at, &code)) || (*at && *at != ',') || n->count == MAX_CODES - COUNT(usual_codes))
            return FAIL(GSIG_ERROR_INVALID, "%s: `missing` takes up to %d numbers, such as -1,999, or none; not '%s'",
                        t->name, MAX_CODES - COUNT(usual_codes), list);
        add_code(n, code);
    }
    n->named = n->count;
    for (int i = 0; i < COUNT(usual_codes); i++)
        add_code(n, usual_codes[i]);
    return GSIG_OK;
}

void no_value_free(no_value_codes *n)
{
    free(n->ranges);
    rows_free(&n->rows);
}

static int find_code(const no_value_codes *n, double value)
{
    for (int i = 0; may_be_code(n, value) && i < n->count; i++)
        if (n->codes[i] == value)
            return i;
    return -1;
}

/* Whether a code lies far outside a column's range. A negative code needs less distance from values that are not
 * negative. */
static bool is_far(double code, const value_range *r)
{
    const double distance = fmax(r->least - code, code - r->most);
    return distance > fabs(code) / 2 && (distance > r->most - r->least || (code < 0 && r->least > code / 10));
}

/* Measures the columns' ranges over further rows. Stops once `code` is known to be near the values of column
 * `index`. */
static gsig_status widen_ranges(no_value_codes *n, int index, double code)
{
    const table *t = n->table;
    row_cursor *rows = &n->rows;
    while (isnan(n->ranges[index].least) || is_far(code, &n->ranges[index])) {
        TRY(rows_next(rows, false));
        if ((n->complete = !rows->line.begin))
            break;
        cells_split(rows->line, t->delimiter, rows->cells, t->width);
        for (int c = 0; c < t->width; c++) {
            double value;
            if (column_is_read(&t->columns[c]) && number_read(rows->cells[c].text, t->mark, &value) &&
                isfinite(value) && find_code(n, value) < 0) {
                n->ranges[c].least = fmin(n->ranges[c].least, value);
                n->ranges[c].most = fmax(n->ranges[c].most, value);
            }
        }
    }
    return GSIG_OK;
}

static gsig_status find_range(no_value_codes *n, int index, double code)
{
    const table *t = n->table;
    if (!n->ranges) {
        if (!(n->ranges = malloc((size_t)t->width * sizeof(*n->ranges))))
            return fail_memory();
        for (int c = 0; c < t->width; c++)
            n->ranges[c] = (value_range){ NAN, NAN, false };
        TRY(rows_start(&n->rows, t));
    }
    return n->complete ? GSIG_OK : widen_ranges(n, index, code);
}

static gsig_status replace_code(no_value_codes *n, int index, int code, double *value)
{
    const table *t = n->table;
    if (t->columns[index].verdict.role != GSIG_ROLE_SIGNAL)
        return GSIG_OK;
    if (code >= n->named) {
        TRY(find_range(n, index, *value));
        value_range *range = &n->ranges[index];
        if (!is_far(*value, range))
            return GSIG_OK;
        if (!range->reported)
            reader_warn(t->reader,
                        "%g in %s is taken as a gap, since it is far from the other values; `missing=none` keeps it",
                        *value, title_of(t, index).text);
        range->reported = true;
    }
    *value = NAN;
    return GSIG_OK;
}

gsig_status no_value_replace(no_value_codes *n, double *values, int64_t frames)
{
    const table *t = n->table;
    const int64_t channels = t->reader->format.channels;
    const double smallest = n->smallest;
    for (int64_t i = 0; i < frames * channels; i++) {
        if (!(fabs(values[i]) >= smallest) || !may_be_code(n, values[i]))
            continue;
        const int code = find_code(n, values[i]);
        if (code < 0)
            continue;
        int index = (int)(i % channels);
        while (!column_is_read(&t->columns[index]) || t->columns[index].channel != i % channels)
            index++;
        TRY(replace_code(n, index, code, &values[i]));
    }
    return GSIG_OK;
}
