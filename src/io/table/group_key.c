/* Finding the columns that put a table's rows into groups. */
#include "io/table/groups.h"
#include "io/table/text/words.h"

#define TRIAL_ROWS  (INT64_C(4) * MAX_GROUPS) /* rows read to see whether groups alternate */
#define GLANCE_ROWS 512 /* rows read to rule out a column of readings, which saves a pass over the table */
#define MOST_TRIALS 16  /* the most columns to try among those whose names give no hint */
#define LEAST_ROWS  4   /* the fewest rows per group, on average */

#define QUALIFIERS "id|no|nr|num|number|name|code|index|idx"
#define PERSON_WORDS                                                                                                   \
    "subject|subj|participant|patient|person|user|animal|volunteer|rat|teilnehmer|proband|versuchsperson|"             \
    "sujet|sujeto|paciente|participante|"                                                                              \
    "paziente|soggetto|proefpersoon|пациент|Пациент|被试|患者|被験者"
#define DEVICE_WORDS                                                                                                   \
    "sensor|device|station|node|site|channel|chan|ch|electrode|axis|variable|kanal|gerät|capteur|canal|sensore|"      \
    "датчик|Датчик|"                                                                                       \
    "传感器|センサー"
#define EPISODE_WORDS "id|trial|session|run|epoch|segment|recording|record|file|sweep|versuch|essai|ensayo"

typedef struct search {
    const table *table;
    const timeline *by_clock;
    group_key key;
    const char *why;
} search;

/* Whether the column's name is made of `words`. A name with a digit, such as "Channel 0", is one channel and no key. */
static bool is_called(const column *c, const char *words)
{
    return is_made_of(span_of(c->name), words, QUALIFIERS) && !strpbrk(c->name, "0123456789");
}

static bool is_text(const column *c)
{
    return c->role == ROLE_TEXT && !c->left_out && !c->time_reader;
}

static bool may_be_key(const search *s, int index)
{
    const column *c = &s->table->columns[index];
    for (int k = 0; k < s->key.count; k++)
        if (s->key.columns[k] == index)
            return false;
    bool other_channel = false;
    for (int i = 0; i < s->table->width && !other_channel; i++)
        other_channel |= i != index && s->table->columns[i].role == ROLE_CHANNEL;
    return other_channel && s->key.count < MAX_KEYS && !c->named &&
           (is_text(c) || ((c->whole || c->recurs) && c->varies));
}

/* Measures the fit of the key with the column `added`, or of the key alone if that is NO_COLUMN. */
static gsig_status try_key(const search *s, int added, int64_t rows, int64_t stalls, group_fit *fit)
{
    group_index x = { .key = s->key };
    if (added != NO_COLUMN)
        x.key.columns[x.key.count++] = added;
    const gsig_status status = group_index_build(&x, s->table, rows, stalls, fit);
    group_index_free(&x);
    return status;
}

static bool divides(const group_fit *fit, int groups_before)
{
    return !fit->too_many && fit->groups > groups_before && fit->rows >= (int64_t)LEAST_ROWS * fit->groups;
}

static void add_column(search *s, int index, const char *why)
{
    s->key.columns[s->key.count++] = index;
    s->why = s->why ? s->why : why;
}

static bool jumps_between(const group_fit *fit)
{
    return fit->seams * (double)fit->rows > 4 * fit->steps * (double)(fit->runs - 1);
}

static bool takes_turns(const group_fit *fit)
{
    return 4 * fit->runs >= fit->rows;
}

static bool is_cyclic(const group_fit *fit)
{
    return takes_turns(fit) && 10 * (fit->cyclic + fit->groups) >= 9 * fit->runs;
}

/* Whether a column is a state rather than a key: a "sensor" column that says OK and FAULT returns to earlier values,
 * while time and the signal run evenly on. */
static bool is_state(const search *s, const group_fit *fit)
{
    const table *t = s->table;
    const bool even = t->clock != NO_COLUMN && !s->by_clock->fault && !t->columns[t->clock].repeats;
    return even && fit->runs > fit->groups && !is_cyclic(fit) && !jumps_between(fit) && 2 * fit->within >= fit->steps;
}

/* Whether time or the signal breaks where groups meet. One recording may run on through its trials, so trials count as
 * groups only then. */
static bool breaks_between(const search *s, const group_fit *fit)
{
    const table *t = s->table;
    if (t->clock != NO_COLUMN)
        return s->by_clock->fault;
    if (t->index != NO_COLUMN && t->columns[t->index].time_reader->period)
        return true;
    return jumps_between(fit);
}

/* Whether the column's name marks it as a key. A numeric "sensor" column more likely holds readings than sensor
 * numbers. */
static bool is_named_key(const search *s, const column *c, bool episodes)
{
    if (!is_text(c) && !c->whole)
        return false;
    const bool switches = c->verdict.role == GSIG_ROLE_EVENT && c->verdict.rest == 0;
    if (episodes && c == s->table->columns && s->table->clock == NO_COLUMN) /* where identifiers usually stand */
        return is_called(c, EPISODE_WORDS) || is_text(c) || (c->recurs && !switches);
    if (episodes)
        return is_called(c, EPISODE_WORDS) && (s->table->clock == NO_COLUMN || s->by_clock->fault);
    return is_called(c, PERSON_WORDS) || (is_text(c) && is_called(c, DEVICE_WORDS));
}

static gsig_status add_named_columns(search *s, bool episodes, int *groups)
{
    const table *t = s->table;
    for (int i = 0; i < t->width; i++) {
        if (!is_named_key(s, &t->columns[i], episodes) || !may_be_key(s, i))
            continue;
        group_fit fit = { 0 };
        if (episodes)
            TRY(try_key(s, i, GLANCE_ROWS, INT64_MAX, &fit));
        if (fit.runs > fit.groups) /* an episode's rows are consecutive */
            continue;
        TRY(try_key(s, i, INT64_MAX, INT64_MAX, &fit));
        /* Too many groups: refused later. */
        const bool crowded = fit.too_many && fit.rows >= (int64_t)LEAST_ROWS * fit.groups;
        const bool separate = episodes ? fit.runs <= fit.groups && breaks_between(s, &fit) : !is_state(s, &fit);
        if ((divides(&fit, *groups) || crowded) && separate) {
            add_column(s, i,
                       episodes ? "the time or the signals jump where its value changes"
                                : "it is named as a sensor, subject or the like");
            *groups = fit.groups;
        }
    }
    return GSIG_OK;
}

/* Where many rows share a time, each sensor appears at most times, while each value of a reading appears at few. */
static bool is_at_most_times(const group_fit *before, const group_fit *fit)
{
    const double times = (double)(before->rows - before->stalls) / before->groups;
    return 4 * before->stalls < before->rows || 4.0 * (double)fit->rows / fit->groups >= times;
}

/* The reason that column `c` divides the rows into groups, or NULL. Rows that share a time may also be one sensor's
 * packet, so a column of plain numbers counts only if grouping also makes the signal smoother. */
static const char *why_it_divides(const column *c, const group_fit *before, const group_fit *fit)
{
    const bool mends_time = before->stalls && 20 * fit->stalls <= before->stalls;
    /* Otherwise `before` measured column `c` itself. */
    const double without = fit->signal == before->signal ? before->within : fit->steps;
    const bool smoother = 2 * fit->within < without;
    const bool rougher = fit->within > 1.2 * without;
    const bool plain = !is_text(c) && !is_called(c, DEVICE_WORDS);
    if (mends_time && (!plain || fit->runs == fit->groups || (smoother && is_at_most_times(before, fit))))
        return "time rises within each group, but not across the table";
    const bool alternates =
        is_called(c, DEVICE_WORDS) ? takes_turns(fit) && smoother : is_cyclic(fit) && !plain && !rougher;
    return alternates ? "the groups alternate from row to row" : NULL;
}

static gsig_status add_other_columns(search *s)
{
    const table *t = s->table;
    const timeline_fault fault = s->by_clock->fault;
    const bool stalls = fault == TIMELINE_BACKWARD || fault == TIMELINE_REPEATED ||
                        (t->clock != NO_COLUMN && t->columns[t->clock].repeats > 0.2);
    const int64_t rows = fault == TIMELINE_BACKWARD ? INT64_MAX : TRIAL_ROWS;
    group_fit before = { 0 }, fit;
    for (int i = 0, trials = 0; i < t->width && trials < MOST_TRIALS; i++) {
        const column *c = &t->columns[i];
        if (!(stalls || (c->takes_turns && (is_text(c) || is_called(c, DEVICE_WORDS)))) || !may_be_key(s, i))
            continue;
        if (!trials++)
            TRY(try_key(s, NO_COLUMN, rows, INT64_MAX, &before));
        TRY(try_key(s, i, rows, before.stalls / 20, &fit));
        const char *why = divides(&fit, before.groups) ? why_it_divides(c, &before, &fit) : NULL;
        if (why) {
            add_column(s, i, why);
            before = fit;
        }
    }
    return GSIG_OK;
}

static gsig_status take_item(const table *t, span item, bool *chosen, group_key *key)
{
    const char *equals = memchr(item.begin, '=', span_size(item));
    char *name = strndup(item.begin, (size_t)((equals ? equals : item.end) - item.begin));
    const gsig_status status = name ? table_select(t, "`by`", name, chosen) : fail_memory();
    free(name);
    TRY(status);
    for (int c = 0; c < t->width; c++) {
        if (!chosen[c])
            continue;
        if (key->count == MAX_KEYS || c == t->clock || t->columns[c].named)
            return FAIL(GSIG_ERROR_INVALID,
                        "%s: `by` takes up to %d columns that are neither the clock nor named in `columns`", t->name,
                        MAX_KEYS);
        for (int k = 0; k < key->count; k++)
            if (key->columns[k] == c)
                return FAIL(GSIG_ERROR_INVALID, "%s: `by` names %s twice", t->name, title_of(t, c).text);
        key->only[key->count] = (span){ equals ? equals + 1 : item.end, item.end };
        key->columns[key->count++] = c;
    }
    return GSIG_OK;
}

static gsig_status take_asked(const table *t, const char *list, group_key *key)
{
    bool *chosen = malloc((size_t)t->width);
    gsig_status status = chosen ? GSIG_OK : fail_memory();
    for (const char *end = list; !status && *end; list = end + 1) {
        end = strchrnul(list, ',');
        status = take_item(t, (span){ list, end }, chosen, key);
    }
    free(chosen);
    return status;
}

gsig_status table_find_key(const table *t, const timeline *by_clock, group_key *key, const char **why)
{
    const char *asked = t->reader->params.by;
    *key = (group_key){ 0 };
    *why = "`by` names it";
    if (asked)
        return strcmp(asked, "none") ? take_asked(t, asked, key) : GSIG_OK;
    search s = { .table = t, .by_clock = by_clock };
    int groups = 1;
    TRY(add_named_columns(&s, false, &groups));
    TRY(add_named_columns(&s, true, &groups));
    if (!t->edges)
        TRY(add_other_columns(&s));
    *key = s.key;
    *why = s.why;
    return GSIG_OK;
}
