/* Reports the decisions that were made about a table, for gsig_source_decision(). */
#include "io/table/groups.h"

#include <inttypes.h>
#include <stdio.h>

#define MOST_LISTED 64 /* the most signals that are listed; other columns are always listed */

static gsig_status explain_dialect(const table *t)
{
    reader *r = t->reader;
    const char other[] = { t->delimiter, 0 };
    const char *delimiter = t->delimiter == ','          ? "comma"
                            : t->delimiter == ';'        ? "semicolon"
                            : t->delimiter == '\t'       ? "tab"
                            : t->delimiter == BLANKS     ? "blanks"
                            : t->delimiter == ONE_COLUMN ? "none"
                                                         : other;
    TRY(reader_decide(r, "separator", delimiter, "%s",
                      r->params.delimiter ? SPELL("`delimiter` gives it") : "it gives the most numeric columns"));
    TRY(reader_decide(r, "decimal mark", t->mark == '.' ? "point" : "comma", "%s",
                      r->params.decimal ? SPELL("`decimal` gives it")
                      : t->mark == '.'  ? "no number has a decimal comma"
                                        : "the numbers have decimal commas"));
    TRY(reader_decide(r, "line ends", t->crlf ? "CRLF" : t->eol == '\r' ? "CR" : "LF", "the first line ends that way"));
    char line[32];
    snprintf(line, sizeof(line), "line %" PRId64, t->body.line);
    return reader_decide(r, "first row", line, "%s",
                         t->body.line > 1 ? "the lines above it are not rows of data" : "there is no header");
}

static const char *unit_name(double seconds)
{
    static const struct {
        double seconds;
        const char *name;
    } units[] = { { 1e-12, "ps" }, { 1e-9, "ns" }, { 1e-7, "100 ns" }, { 1e-6, "us" }, { 1e-3, "ms" },
                  { 1, "s" },      { 60, "min" },  { 3600, "h" },      { 86400, "d" } };
    for (int i = 0; i < COUNT(units); i++)
        if (units[i].seconds == seconds)
            return units[i].name;
    return "unknown";
}

gsig_status table_explain(const table *t)
{
    static const char *const roles[] = {
        [ROLE_EMPTY] = "empty",
        [ROLE_TEXT] = "passed through",
        [ROLE_SETTINGS] = "settings",
        [ROLE_INDEX] = "index",
        [ROLE_TIME] = "time",
        [ROLE_DATE] = "date",
        [ROLE_TIME_PART] = "part of time",
    };
    TRY(explain_dialect(table_whole(t)));
    for (int i = 0, signals = 0; i < t->width; i++) {
        const column *c = &t->columns[i];
        const bool judged = c->role == ROLE_CHANNEL || c->verdict.role != GSIG_ROLE_SIGNAL;
        const char *role = judged                             ? gsig_role_name(c->verdict.role)
                           : c->role == ROLE_TEXT && c->label ? "label"
                                                              : roles[c->role];
        if (!judged || c->verdict.role != GSIG_ROLE_SIGNAL || signals++ < MOST_LISTED)
            TRY(reader_decide(t->reader, title_of(t, i).text, role, "%s",
                              SPELL(c->role == ROLE_CHANNEL ? c->verdict.reason : c->why)));
    }
    const column *clock = t->clock == NO_COLUMN ? NULL : &t->columns[t->clock];
    if (!clock || clock->role != ROLE_TIME)
        return GSIG_OK;
    return reader_decide(t->reader, "time unit", unit_name(clock->seconds), "%s",
                         SPELL(clock->seconds ? clock->unit_why : "nothing states it; `time_unit` gives it"));
}
