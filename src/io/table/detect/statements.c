/* Records the numbers that a header states, with their positions, so that the writer can update them. */
#include "io/table/table.h"
#include "io/table/text/number.h"

#include <math.h>

static bool read_statement(const table *t, span number, statement *s, double *value)
{
    datetime clock;
    if (s->kind != STATES_DURATION)
        return number_read(number, s->mark = t->mark, value) || number_read(number, s->mark ^= '.' ^ ',', value);
    s->mark = '.';
    const bool read = datetime_read(number, &clock) && !clock.n_date && datetime_has_field(&clock, FIELD_HOUR);
    *value = read ? (double)clock.seconds + clock.fraction : 0;
    return read;
}

void table_add_statement(table *t, const sample *s, int line, span number, statement_kind kind, double unit)
{
    const place at = { s->places[line].offset + (number.begin - s->lines[line].begin), s->places[line].line };
    statement next = { .kind = kind, .at = at, .size = (int)span_size(number) };
    double value;
    if (!read_statement(t, number, &next, &value) || !(value > 0) || t->n_statements == MAX_STATEMENTS)
        return;
    if (kind == STATES_LENGTH) {
        if (value != floor(value) || value > 1e15)
            return;
        t->stated_rows = MAX(t->stated_rows, (int64_t)value);
    } else {
        next.factor = kind == STATES_RATE ? unit : 1 / unit;
        const double rate = kind == STATES_RATE ? next.factor * value : next.factor / value;
        if (!(rate > 1e-12 && rate < 1e16))
            return;
        t->statements_differ |= t->stated_rate && fabs(rate / t->stated_rate - 1) > 1e-3;
        t->rate_line = t->stated_rate ? t->rate_line : at.line;
        t->stated_rate = t->stated_rate ? t->stated_rate : rate;
    }
    int index = t->n_statements++;
    for (; index && t->statements[index - 1].at.offset > at.offset; index--)
        t->statements[index] = t->statements[index - 1];
    t->statements[index] = next;
}
