/* A table's delimiter and decimal mark: those that leave the fewest digits outside numbers. */
#include "io/table/table.h"
#include "io/table/text/number.h"

#include <inttypes.h>
#include <string.h>

#define PICKS      24  /* lines that each delimiter is tried on */
#define MOST_CELLS 256 /* cells tried in each line */

typedef struct picks {
    span lines[PICKS];
    int64_t numbers[PICKS];
    int count;
} picks;

typedef struct trial {
    int values, stray_digits, digits;
    int split; /* lines that have the delimiter */
} trial;

bool table_is_value(const table *t, span text)
{
    return number_read(text, t->mark, &(double){ 0 }) || datetime_read(text, &(datetime){ 0 });
}

static int count_digits(span s)
{
    int count = 0;
    for (const char *c = s.begin; c < s.end; c++)
        count += is_digit(*c);
    return count;
}

static bool may_be_row(const table *t, span line)
{
    const bool labview_key = t->labview && is_letter(*line.begin);
    if (labview_key || comment_of(line).begin)
        return false;
    for (const char *c = line.begin; c < line.end; c++)
        if (is_digit(*c))
            return true;
    return false;
}

/* Picks lines from the end of the sample, where a header is least likely, spread over half of its lines. */
static picks pick_lines(const table *t, const sample *s)
{
    picks p = { 0 };
    const int stride = MAX((s->count - s->first) / (2 * PICKS), 1),
              most = MIN(MAX((s->count - s->first) / 2, 2), PICKS);
    for (int i = s->count - 1; i >= s->first && p.count < most; i--) {
        if (!may_be_row(t, s->lines[i]))
            continue;
        p.numbers[p.count] = s->places[i].line;
        p.lines[p.count++] = s->lines[i];
        i -= stride - 1;
    }
    return p;
}

static bool is_number(span text, char mark)
{
    return number_read(text, mark, &(double){ 0 });
}

static trial try_delimiter(const picks *p, char delimiter)
{
    trial result = { 0 };
    for (const span *line = p->lines; line < p->lines + p->count; line++) {
        int count = 0;
        for (const char *at = line->begin; at && count < MOST_CELLS; count++) {
            cell c;
            at = cell_read(at, line->end, delimiter, &c);
            const int digits = count_digits(c.text);
            const bool value =
                digits && (is_number(c.text, '.') || is_number(c.text, ',') || datetime_read(c.text, &(datetime){ 0 }));
            result.values += value;
            result.digits += digits;
            result.stray_digits += value ? 0 : digits;
        }
        result.split += count > 1;
    }
    return result;
}

static bool is_in_most_lines(const picks *p, char delimiter)
{
    int count = 0;
    for (int i = 0; i < p->count; i++)
        count += memchr(p->lines[i].begin, delimiter, span_size(p->lines[i])) != NULL;
    return 2 * count >= p->count;
}

/* Returns 0 if no delimiter gives numbers. */
static char choose_delimiter(const picks *p)
{
    char best = 0;
    trial least = { 0 };
    for (const char *d = "\t;|,"; *d; d++) {
        const trial next = is_in_most_lines(p, *d) ? try_delimiter(p, *d) : (trial){ 0 };
        if (next.values && 2 * next.split >= p->count && (!best || next.stray_digits < least.stray_digits)) {
            best = *d;
            least = next;
        }
    }
    if (best && !least.stray_digits)
        return best;
    /* Blanks also separate the words of a text column, so they must score much better to win. */
    const trial blanks = try_delimiter(p, BLANKS);
    const bool wins = !best || (best == ',' ? 4 * blanks.stray_digits < least.stray_digits
                                            : 2 * (least.stray_digits - blanks.stray_digits) > least.digits);
    if (!blanks.values || !wins)
        return best;
    return 2 * blanks.split > p->count ? BLANKS : ONE_COLUMN;
}

/* Evidence on whether lines such as "12,34" are one number or two. */
typedef struct pairs {
    int count, lone;  /* lines with and without a comma */
    int fractional;   /* lines such as -0,5 and 1,05 */
    int long_seconds; /* lines with several digits after the comma */
    int rises;        /* rises of the number before the comma */
    bool other;       /* some row has another form */
} pairs;

static pairs count_pairs(const sample *s, int *first_row)
{
    pairs p = { 0 };
    double previous = 0;
    for (int i = s->first; i < s->count && !p.other; i++) {
        const span line = span_trim(s->lines[i]);
        decimal d;
        if (decimal_scan(line.begin, ',', &d) != line.end) {
            p.other = p.count && is_digit(line.begin[*line.begin == '-']);
            continue;
        }
        *first_row = MIN(*first_row, i);
        const char *comma = memchr(line.begin, ',', span_size(line));
        p.lone += !comma;
        double whole;
        if (!comma || comma + 1 == line.end || !number_scan(line.begin, '.', &whole))
            continue;
        p.rises += p.count++ && whole > previous;
        previous = whole;
        p.fractional += span_starts(line, "-0,") || (comma[1] == '0' && is_digit(comma[2]));
        p.long_seconds += is_digit(comma[2]);
    }
    return p;
}

/* Decides whether a comma between two whole numbers is a delimiter or a decimal mark. */
static gsig_status settle_pairs(table *t, const sample *s, const picks *picked)
{
    if (!is_number(span_trim(picked->lines[0]), ',') && !is_number(span_trim(picked->lines[picked->count - 1]), ','))
        return GSIG_OK;
    int first = s->count;
    const pairs p = count_pairs(s, &first);
    const int names = first > s->first && first < s->count ? cells_count(s->lines[first - 1], ',') : 0;
    if (p.other || !p.count || names == 2)
        return GSIG_OK;
    if (p.fractional || p.lone > p.count / 50 + 2) {
        t->delimiter = ONE_COLUMN;
        return GSIG_OK;
    }
    /* A tenth of all fractions start with 0. */
    if (p.long_seconds >= 100 || (p.count > 2 && p.rises == p.count - 1))
        return GSIG_OK;
    return FAIL(GSIG_ERROR_INVALID,
                "%s: line %" PRId64 ": '%.*s' may be two numbers or one; give `delimiter=,` or `decimal=,`", t->name,
                s->places[first].line, SHOWN(s->lines[first]));
}

typedef struct votes {
    int only[2];   /* numbers that need a decimal point [0] or a decimal comma [1] */
    int either[2]; /* numbers whose point [0] or comma [1] could also be a thousands separator */
    span doubtful;
    int64_t line;
} votes;

static void vote(votes *v, span text, int64_t line)
{
    double with[2];
    const bool point = number_read(text, '.', &with[0]), comma = number_read(text, ',', &with[1]);
    if (point != comma) {
        v->only[comma]++;
    } else if (point && with[0] != with[1]) {
        v->either[memchr(text.begin, ',', span_size(text)) != NULL]++;
        v->doubtful = text;
        v->line = line;
    }
}

/* Collects votes on the decimal mark from the picked lines, and from the whole sample if those do not settle it. */
static votes collect_votes(const table *t, const sample *s, const picks *p)
{
    const bool lettered = p->count > 0 && is_letter(*p->lines[0].begin);
    votes v = { 0 };
    for (int i = 0; i < p->count + s->count - s->first; i++) {
        if (i == p->count && (v.only[0] || v.only[1]))
            break;
        const int row = s->first + i - p->count;
        const span line = i < p->count ? p->lines[i] : s->lines[row];
        if (i >= p->count && (!may_be_row(t, line) || (is_letter(*line.begin) && !lettered)))
            continue;
        for (const char *at = line.begin; at;) {
            cell c;
            at = cell_read(at, line.end, t->delimiter, &c);
            vote(&v, c.text, i < p->count ? p->numbers[i] : s->places[row].line);
        }
    }
    return v;
}

static gsig_status choose_mark(table *t, const sample *s, const picks *p)
{
    const votes v = collect_votes(t, s, p);
    t->mark = v.only[1] > v.only[0] ? ',' : '.';
    if (2 * MIN(v.only[0], v.only[1]) > MAX(p->count, 4))
        return FAIL(GSIG_ERROR_INVALID,
                    "%s: its rows have both decimal points and decimal commas; give `decimal=.` or `decimal=,`",
                    t->name);
    if (v.only[0] || v.only[1] || !v.doubtful.begin)
        return GSIG_OK;
    /* Every mark has three digits after it. Take it as a decimal mark only if it is the usual one for the delimiter. */
    t->mark = v.either[1] ? ',' : '.';
    const bool usual = t->delimiter == ';' ? !v.either[0] : !v.either[1];
    if (usual)
        return GSIG_OK;
    return FAIL(GSIG_ERROR_INVALID,
                "%s: line %" PRId64
                ": '%.*s' may have a decimal mark or a thousands separator; give `decimal=.` or `decimal=,`",
                t->name, v.line, SHOWN(v.doubtful));
}

static gsig_status take_params(table *t)
{
    const char *delimiter = t->reader->params.delimiter, *mark = t->reader->params.decimal;
    t->delimiter = t->mark = 0;
    if (mark && strcmp(mark, ".") != 0 && strcmp(mark, ",") != 0)
        return FAIL(GSIG_ERROR_INVALID, "%s: `decimal` takes . or , and not '%s'", t->name, mark);
    if (mark)
        t->mark = *mark;
    if (!delimiter)
        return GSIG_OK;
    t->delimiter = (char)(span_is(span_of(delimiter), "tab|\\t") ? '\t' : !strcmp(delimiter, "space") ? BLANKS : 0);
    if (!t->delimiter && strlen(delimiter) == 1 && !is_digit(*delimiter) && !is_among(*delimiter, "\"\r\n.+-eE"))
        t->delimiter = *delimiter;
    if (!t->delimiter)
        return FAIL(GSIG_ERROR_INVALID,
                    "%s: `delimiter` takes tab, space or a character that is not used in numbers, not '%s'", t->name,
                    delimiter);
    return GSIG_OK;
}

gsig_status table_find_dialect(table *t, const sample *s)
{
    TRY(take_params(t));
    t->labview = s->count && span_starts(s->lines[0], "LabVIEW Measurement");
    const picks p = pick_lines(t, s);
    if (t->delimiter && !try_delimiter(&p, t->delimiter).values) {
        t->delimiter = 0;
    } else if (!t->delimiter && t->labview) {
        t->delimiter = s->count > 1 && span_starts(s->lines[1], "Writer_Version,") ? ',' : '\t';
    } else if (!t->delimiter && (t->delimiter = choose_delimiter(&p)) == ',') {
        if (t->mark == ',' && is_number(span_trim(p.lines[0]), ','))
            t->delimiter = ONE_COLUMN;
        else if (!t->mark)
            TRY(settle_pairs(t, s, &p));
    }
    return t->delimiter && !t->mark ? choose_mark(t, s, &p) : GSIG_OK;
}
