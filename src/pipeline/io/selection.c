/* Lists such as "ECG,4-6", which choose among a file's signals. */
#include "core/text.h"
#include "pipeline/io/reader.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct choices {
    int count;
    const char *const *names;
    bool *chosen;
} choices;

/* Loosely, case does not count, nor does a unit in brackets after the name. */
static bool is_called(const char *name, const char *item, size_t length, bool loosely)
{
    if (!name || (loosely ? strncasecmp : strncmp)(name, item, length) != 0)
        return false;
    const char next = name[length + strspn(name + length, " ")];
    return !next || (loosely && (next == '(' || next == '['));
}

static bool choose_by_name(const choices *c, const char *item, size_t length)
{
    bool found = false;
    for (int loosely = 0; loosely < 2 && !found && length; loosely++)
        for (int i = 0; i < c->count; i++)
            if (is_called(c->names[i], item, length, loosely))
                found = c->chosen[i] = true;
    return found;
}

static bool choose_by_number(const choices *c, const char *item, size_t length)
{
    if (!isdigit((unsigned char)*item))
        return false;
    char *end;
    const long first = strtol(item, &end, 10);
    long last = first;
    if (*end == '-')
        last = isdigit((unsigned char)*++end) ? strtol(end, &end, 10) : c->count;
    if (end != item + length || first < 1 || last < first || last > c->count)
        return false;
    for (long i = first; i <= last; i++)
        c->chosen[i - 1] = true;
    return true;
}

static gsig_status fail_unknown(const reader *r, const char *flag, const choices *c, const char *item, size_t length)
{
    char typed[128];
    snprintf(typed, sizeof(typed), "%.*s", (int)length, item);
    suggestion near = { .typed = typed };
    for (int i = 0; i < c->count; i++)
        if (c->names[i])
            suggestion_offer(&near, c->names[i]);
    return FAIL(GSIG_ERROR_INVALID, "%s: %s: '%s' is none of its names, nor a number from 1 to %d%s", r->input.name,
                flag, typed, c->count, suggestion_hint(&near));
}

gsig_status reader_select(const reader *r, const char *flag, const char *list, int count, const char *const *names,
                          bool *chosen) /* NOLINT(readability-non-const-parameter): it is written through `c` */
{
    const choices c = { count, names, chosen };
    if (strchr(list, ',') && choose_by_name(&c, list, strlen(list)))
        return GSIG_OK;
    for (const char *item = list;; item++) {
        item += strspn(item, " ");
        const size_t length = strcspn(item, ",");
        if (!choose_by_number(&c, item, length) && !choose_by_name(&c, item, length))
            return fail_unknown(r, flag, &c, item, length);
        item += length;
        if (!*item)
            return GSIG_OK;
    }
}
