/* Applies the flags to the roles of a table's columns, and chooses its clock and index columns. */
#include "io/table/table.h"
#include "io/table/text/words.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The longest step with no unit that is taken as seconds; as milliseconds it would be 10 kHz. */
#define LONGEST_BARE_STEP 0.1

static const char by_steps[] = "no unit is stated, and the steps are small fractions";

static bool is_ticking(const column *c)
{
    return c->role == ROLE_TIME || c->role == ROLE_INDEX || c->role == ROLE_DATE || c->role == ROLE_TIME_PART;
}

/* The columns' names, in an array that the caller frees; NULL if out of memory. */
static const char **list_names(const table *t)
{
    const char **names = calloc((size_t)t->width, sizeof(*names));
    for (int i = 0; names && i < t->width; i++)
        names[i] = t->columns[i].name;
    return names;
}

gsig_status table_select(const table *t, const char *param, const char *list, bool *chosen)
{
    const char **names = list_names(t);
    const gsig_status status = names ? reader_select(t->reader, param, list, t->width, names, chosen) : fail_memory();
    free(names);
    return status;
}

static void make_signal(column *c, const char *why)
{
    c->role = ROLE_CHANNEL;
    c->why = why;
}

static void drop_guessed_times(table *t)
{
    for (column *c = t->columns; c < t->columns + t->width; c++)
        if (c->role == ROLE_TIME && c->guessed)
            make_signal(c, "its cells are numbers");
}

static gsig_status take_time_column(table *t, bool *chosen)
{
    TRY(table_select(t, "`time_column`", t->reader->params.time_column, chosen));
    t->clock = (int)((const bool *)memchr(chosen, true, (size_t)t->width) - chosen);
    t->clock += t->columns[t->clock].role == ROLE_DATE;
    while (t->columns[t->clock].role == ROLE_TIME_PART)
        t->clock--;
    column *c = &t->columns[t->clock];
    if (c->role != ROLE_TIME)
        drop_guessed_times(t);
    if (!c->seconds && (c->seconds = seconds_in(span_of(c->unit))))
        c->unit_why = "the header says so";
    c->guessed = false;
    return column_make_ticking(t, c, ROLE_TIME, "`time_column` names it");
}

static gsig_status take_choice(table *t, int index, column_choice choice)
{
    column *c = &t->columns[index];
    c->unchosen = choice == COLUMN_LEFT_OUT;
    c->named = choice == COLUMN_NAMED;
    if (c->named && is_ticking(c) && c->role != ROLE_INDEX && !c->guessed)
        return FAIL(GSIG_ERROR_INVALID, "%s: `columns` names %s, which is time and is never filtered", t->name,
                    title_of(t, index).text);
    if (c->named)
        make_signal(c, role_asked.reason);
    return GSIG_OK;
}

static gsig_status take_columns(table *t)
{
    const char **names = list_names(t);
    column_choice *choices = calloc((size_t)t->width, sizeof(*choices));
    gsig_status status =
        names && choices ? reader_choose(t->reader, "`columns`", t->reader->params.columns, t->width, names, choices)
                         : fail_memory();
    for (int i = 0; !status && i < t->width; i++)
        status = take_choice(t, i, choices[i]);
    free(names);
    free(choices);
    return status;
}

static bool is_near(double value, double aim, double tolerance)
{
    return fabs(value - aim) <= tolerance * aim;
}

/* The unit that makes the column Unix time, or 0. A timer's microseconds since boot pass through the range of Unix
 * times too, but with steps that no calendar has. */
static double unit_as_unix_time(const column *c)
{
    const double unit = unix_unit(c->first), step = c->usual * unit;
    const double minutes = round(step / 60), days = round(step / DAY);
    const bool calendar =
        (is_near(step, 60 * minutes, 0.01) && !fmod(24 * 60, minutes)) || is_near(step, DAY * days, 0.02);
    return step < 120 || calendar || has_word(span_of(c->name), "unix|epoch|utc") ? unit : 0;
}

/* Whether the column may count days: a spreadsheet's or MATLAB's dates from 2000 to 2050, or steps that would be round
 * numbers of seconds. */
static bool may_be_days(const column *c)
{
    const double step = c->usual * DAY, decade = pow(10, floor(log10(step) + 0.01));
    return (c->first > 36526 && c->first < 55000) || (c->first > 730486 && c->first < 749000) ||
           is_near(step, decade, 1e-3) || is_near(step, 2 * decade, 1e-3) || is_near(step, 5 * decade, 1e-3) ||
           is_near(step, 30, 1e-3) || is_near(step, 60, 1e-3);
}

static void guess_unit(const table *t, column *c)
{
    if (c->seconds || c->datetimes || (c->guessed && *c->unit))
        return;
    const bool bare = !*c->unit && !(c->guessed && *c->name);
    if ((c->seconds = t->stated_unit)) {
        c->unit_why = "the header says so";
    } else if ((c->seconds = unit_as_unix_time(c))) {
        c->unit_why = "in this unit, the values are Unix times";
    } else if (bare && c->usual > 0 && c->usual <= LONGEST_BARE_STEP * 1.01 && !may_be_days(c)) {
        c->seconds = 1;
        c->unit_why = by_steps;
    }
}

void table_guess_group_unit(table *t, const timeline *by_clock)
{
    column *c = t->clock == NO_COLUMN ? NULL : &t->columns[t->clock];
    if (!c || by_clock->rows < 2 || (c->seconds && c->unit_why != by_steps))
        return;
    c->seconds = 0;
    c->usual = by_clock->span / (double)(by_clock->rows - 1);
    guess_unit(t, c);
}

/* The best clock is the first that has a unit, unless a later clock is much finer. */
static bool is_better_clock(const column *c, const column *best)
{
    return !c->seconds != !best->seconds ? c->seconds > 0 : c->repeats < best->repeats - 0.4;
}

static void find_clock_and_index(table *t)
{
    const bool named = t->clock != NO_COLUMN;
    for (int i = 0; i < t->width; i++) {
        const column *c = &t->columns[i];
        if (c->role == ROLE_INDEX && t->index == NO_COLUMN)
            t->index = i;
        if (c->role == ROLE_TIME && !named && (t->clock == NO_COLUMN || is_better_clock(c, &t->columns[t->clock])))
            t->clock = i;
    }
}

static gsig_status take_time_unit(table *t)
{
    const char *unit = t->reader->params.time_unit;
    const double seconds = seconds_in(span_of(unit));
    if (!seconds)
        return FAIL(GSIG_ERROR_INVALID, "%s: `time_unit` takes ns, us, ms, s, min, h or d, not '%s'", t->name, unit);
    /* Whole milliseconds at 1 kHz look like an index. */
    if (t->clock == NO_COLUMN && t->index != NO_COLUMN && t->columns[t->index].guessed) {
        t->clock = t->index;
        t->index = NO_COLUMN;
        TRY(column_make_ticking(t, &t->columns[t->clock], ROLE_TIME, "it is the first column, and rises steadily"));
    }
    column *c = t->clock == NO_COLUMN ? NULL : &t->columns[t->clock];
    if (c && !(c->datetimes && c->seconds) && !c->split.count) {
        c->value_at_1970 *= seconds == c->seconds;
        c->seconds = seconds;
        c->unit_why = "`time_unit` gives it";
        c->guessed = false;
    }
    return GSIG_OK;
}

static gsig_status choose(table *t, bool *chosen)
{
    const gsig_source_params *params = &t->reader->params;
    const bool unclocked = params->time_column && !strcmp(params->time_column, "none");
    t->clock = t->index = NO_COLUMN;
    if (unclocked)
        drop_guessed_times(t);
    else if (params->time_column)
        TRY(take_time_column(t, chosen));
    if (params->columns)
        TRY(take_columns(t));

    t->timeless = true;
    for (column *c = t->columns; c < t->columns + t->width; c++) {
        t->timeless &= !is_ticking(c);
        if (c->role == ROLE_TIME)
            guess_unit(t, c);
    }
    if (!unclocked)
        find_clock_and_index(t);
    return params->time_unit ? take_time_unit(t) : GSIG_OK;
}

gsig_status table_choose_columns(table *t)
{
    bool *chosen = malloc((size_t)t->width);
    const gsig_status status = chosen ? choose(t, chosen) : fail_memory();
    free(chosen);
    TRY(status);
    for (int i = 0; i < t->width && !t->reader->params.columns; i++) {
        const column *c = &t->columns[i];
        if (is_ticking(c) && c->guessed && *c->name && !c->seconds && !span_is(span_of(c->name), "x|0|1"))
            reader_warn(t->reader, "%s is not filtered, as %s; if it is a signal, name it in `columns`",
                        title_of(t, i).text, c->why);
    }
    return GSIG_OK;
}
