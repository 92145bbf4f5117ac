#include "io/table/detect/trend.h"

#include "io/table/text/number.h"

#include <math.h>

trend trend_of(const table *t, const first_rows *rows, int index)
{
    trend r = { .shortest = INFINITY, .longest = -INFINITY };
    for (int row = 0; row < rows->count; row++) {
        const span text = first_row(t, rows, row)[index].text;
        double value;
        if (!number_read(text, t->mark, &value))
            continue;
        if (r.count++) {
            r.shortest = fmin(r.shortest, value - r.last);
            r.longest = fmax(r.longest, value - r.last);
        } else {
            r.first = value;
        }
        r.last = value;
        r.fractional |= value != floor(value);
        if (*text.begin == '0' && is_digit(text.begin[1]))
            r.padded = (int)MIN(scan_digits(text.begin, &(uint64_t){ 0 }) - text.begin, 9);
    }
    return r;
}
