/* Lists such as "ECG,4-6" or "EEG*,!EEG Ref", which choose among a file's channels. */
#include "core/params/text.h"
#include "io/reader.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct selection {
    int count;
    const char *const *names;
    column_choice *choices;
} selection;

/* Whether `name` is `item`. With `loosely`, ignores case and a unit in brackets after the name. */
static bool is_called(const char *name, const char *item, bool loosely)
{
    const size_t length = strlen(item);
    if (!name || (loosely ? strncasecmp : strncmp)(name, item, length) != 0)
        return false;
    const char next = name[length + strspn(name + length, " ")];
    return !next || (loosely && (next == '(' || next == '['));
}

static bool choose_by_name(const selection *s, const char *item, column_choice choice)
{
    bool found = false;
    for (int loosely = 0; loosely < 2 && !found && *item; loosely++) {
        for (int i = 0; i < s->count; i++) {
            if (is_called(s->names[i], item, loosely)) {
                s->choices[i] = choice;
                found = true;
            }
        }
    }
    return found;
}

/* A range such as "2-" takes channels that the user has not seen, as a pattern does. */
static bool choose_by_number(const selection *s, const char *item, column_choice choice)
{
    if (!isdigit((unsigned char)*item))
        return false;
    char *end;
    const long first = strtol(item, &end, 10);
    long last = first;
    if (*end == '-' && isdigit((unsigned char)*++end)) {
        last = strtol(end, &end, 10);
    } else if (end[-1] == '-') {
        last = s->count;
        choice = MIN(choice, COLUMN_MATCHED);
    }
    if (*end || first < 1 || last < first || last > s->count)
        return false;
    for (long i = first; i <= last; i++)
        s->choices[i - 1] = choice ? MAX(choice, s->choices[i - 1]) : choice;
    return true;
}

static bool choose_by_pattern(const selection *s, const char *item, column_choice choice)
{
    char with_unit[256];
    snprintf(with_unit, sizeof(with_unit), "%s [([]*", item);
    bool found = false;
    for (int i = 0; i < s->count; i++) {
        if (s->names[i] &&
            (!fnmatch(item, s->names[i], FNM_CASEFOLD) || !fnmatch(with_unit, s->names[i], FNM_CASEFOLD))) {
            s->choices[i] = choice ? MAX(COLUMN_MATCHED, s->choices[i]) : choice;
            found = true;
        }
    }
    return found;
}

static bool choose(const selection *s, const char *item, column_choice choice)
{
    return choose_by_number(s, item, choice) || choose_by_name(s, item, choice) || choose_by_pattern(s, item, choice);
}

static gsig_status fail_unknown(const reader *r, const char *param, const selection *s, const char *item)
{
    suggestion near = { .typed = item };
    for (int i = 0; i < s->count; i++)
        if (s->names[i])
            suggestion_offer(&near, s->names[i]);
    return FAIL(GSIG_ERROR_INVALID, "%s: %s: '%s' is neither a name in the file nor a number from 1 to %d%s",
                r->input.name, failure_phrase(param), item, s->count, suggestion_hint(&near));
}

static gsig_status choose_each(const reader *r, const char *param, const selection *s, char *list)
{
    for (bool first = true; list; first = false) {
        char *item = strsep(&list, ",");
        item += strspn(item, " ");
        if (choose(s, item, COLUMN_NAMED))
            continue;
        for (int i = 0; first && i < s->count; i++)
            s->choices[i] = COLUMN_MATCHED;
        if (*item != '!' || !choose(s, ++item, COLUMN_LEFT_OUT))
            return fail_unknown(r, param, s, item);
    }
    return GSIG_OK;
}

gsig_status reader_choose(const reader *r, const char *param, const char *list, int count, const char *const *names,
                          column_choice *choices)
{
    const selection s = { count, names, choices };
    for (int i = 0; i < count; i++)
        choices[i] = list ? COLUMN_LEFT_OUT : COLUMN_MATCHED;
    if (!list || (strchr(list, ',') && choose_by_name(&s, list, COLUMN_NAMED)))
        return GSIG_OK;
    char *copy = strdup(list);
    const gsig_status status = copy ? choose_each(r, param, &s, copy) : fail_memory();
    free(copy);
    return status;
}

gsig_status reader_select(const reader *r, const char *param, const char *list, int count, const char *const *names,
                          bool *chosen)
{
    column_choice *choices = calloc((size_t)MAX(count, 1), sizeof(*choices));
    const gsig_status status = choices ? reader_choose(r, param, list, count, names, choices) : fail_memory();
    int total = 0;
    for (int i = 0; !status && i < count; i++)
        total += chosen[i] = choices[i] != COLUMN_LEFT_OUT;
    free(choices);
    return status || total
               ? status
               : FAIL(GSIG_ERROR_INVALID, "%s: %s leaves nothing to read", r->input.name, failure_phrase(param));
}
