/* Whether a table's last line is cut short, as a logger leaves it when it loses power. */
#include "io/table/rows.h"
#include "io/table/text/number.h"

#include <math.h>

#define TAIL_BYTES       (32 << 10) /* of the rows that the last row is compared with */
#define MIN_ROWS         3
#define MIN_UNIFORM_ROWS 32 /* rows needed to show that a column always has the same number of decimals */

/* The digit counts of a number's parts. */
typedef struct shape {
    int whole, decimals, exponent;
} shape;

/* The range of a column's shapes and values, in the rows before the last. */
typedef struct column_range {
    int count;
    shape least, most;
    double low, high;
} column_range;

static shape shape_of(span text, char mark)
{
    shape s = { 0 };
    int *digits = &s.whole;
    for (const char *c = text.begin; c < text.end; c++) {
        digits = *c == mark ? &s.decimals : is_among(*c, "eEdD") ? &s.exponent : digits;
        *digits += is_digit(*c);
    }
    return s;
}

static void add_to_range(column_range *h, shape s, double value)
{
    if (!h->count++)
        *h = (column_range){ 1, s, s, value, value };
    h->least =
        (shape){ MIN(h->least.whole, s.whole), MIN(h->least.decimals, s.decimals), MIN(h->least.exponent, s.exponent) };
    h->most =
        (shape){ MAX(h->most.whole, s.whole), MAX(h->most.decimals, s.decimals), MAX(h->most.exponent, s.exponent) };
    h->low = fmin(h->low, value);
    h->high = fmax(h->high, value);
}

/* `cells` is scratch room for a row. */
static gsig_status measure_range(const table *t, lines *l, int index, cell *cells, column_range *h)
{
    for (bool torn = l->next.offset > t->body.offset;; torn = false) {
        span line;
        double value;
        TRY(lines_next(l, &line));
        if (!line.begin)
            return GSIG_OK;
        cells_split(line, t->delimiter, cells, index + 1);
        if (!torn && number_read(cells[index].text, t->mark, &value) && isfinite(value))
            add_to_range(h, shape_of(cells[index].text, t->mark), value);
    }
}

/* Whether the last number looks cut off. A short number alone proves nothing, since many programs leave out trailing
 * zeros. */
static bool is_out_of_range(const column_range *h, shape s, double value)
{
    if (h->count < MIN_ROWS)
        return false;
    const double range = h->high - h->low;
    const bool outlier = value < h->low - range || value > h->high + range;
    const bool uniform =
        h->count >= MIN_UNIFORM_ROWS && h->least.decimals == h->most.decimals && h->least.exponent == h->most.exponent;
    if (s.exponent < h->least.exponent || (!s.exponent && s.decimals < h->least.decimals))
        return value ? uniform || outlier : uniform;
    return outlier && (h->most.exponent ? s.exponent < h->most.exponent
                                        : s.whole < h->least.whole && !s.decimals && fabs(value) < fabs(h->low) / 4);
}

static gsig_status is_number_cut(const table *t, place row, int index, cell *cells, bool *cut)
{
    double value;
    const span text = cells[index].text;
    if (text.end != cells[index].raw.end || !number_read(text, t->mark, &value) || !isfinite(value))
        return GSIG_OK;
    const shape s = shape_of(text, t->mark);
    column_range h = { 0 };
    const place from = { MAX(t->body.offset, row.offset - TAIL_BYTES), 1 };
    lines l = lines_start(&t->reader->input, t->eol, from, row.offset);
    const gsig_status status = measure_range(t, &l, index, cells, &h);
    lines_free(&l);
    *cut = is_out_of_range(&h, s, value);
    return status;
}

gsig_status table_is_cut_short(const table *t, span row, place at, cell *cells, bool *cut)
{
    int needed = t->width;
    while (needed && t->columns[needed - 1].role != ROLE_CHANNEL && t->columns[needed - 1].role != ROLE_TIME_PART &&
           needed - 1 != t->clock)
        needed--;
    const int count = cells_split(row, t->delimiter, cells, t->width);
    *cut = t->rows && count < needed;
    if (*cut || !t->rows)
        return GSIG_OK;

    char end;
    TRY(input_read_at(&t->reader->input, t->end - 1, &end, 1, &(size_t){ 0 }));
    if (end == '\n' || end == '\r')
        return GSIG_OK;
    const span last = cells[MAX(needed, 1) - 1].text;
    const bool lone_sign = span_is(last, "-|.") && !span_is(last, t->missing);
    *cut = t->truncated || lone_sign || (span_size(last) && !table_is_value(t, last) && !number_is_missing(last));
    return *cut ? GSIG_OK : is_number_cut(t, at, count - 1, cells, cut);
}
