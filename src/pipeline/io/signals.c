#include "pipeline/io/signals.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_LISTED_NAME 40 /* bytes, with its separator; and enough for " and N more" */

static gsig_status choose(const reader *r, file_signal *signals, int count)
{
    const char **names = calloc((size_t)count, sizeof(*names));
    bool *chosen = calloc((size_t)count, sizeof(*chosen));
    gsig_status status = names && chosen ? GSIG_OK : fail_memory();
    for (int i = 0; !status && i < count; i++)
        names[i] = signals[i].name;
    if (!status && r->params.columns)
        status = reader_select(r, "--columns", r->params.columns, count, names, chosen);
    for (int i = 0; !status && i < count; i++)
        signals[i].part = chosen[i] || !r->params.columns ? count : NO_PART;
    free(names);
    free(chosen);
    return status;
}

gsig_status signals_group(const reader *r, file_signal *signals, int count, signals_share_fn shares, const void *user)
{
    TRY(choose(r, signals, count)); /* which leaves `count` as the part of those that await one */
    for (int first = 0, part = 0; first < count; first++) {
        if (signals[first].part != count)
            continue;
        for (int i = first, channel = 0; i < count; i++) {
            if (signals[i].part == count && signals[i].rate == signals[first].rate &&
                (i == first || !shares || shares(user, first, i))) {
                signals[i].part = part;
                signals[i].channel = channel++;
            }
        }
        part++;
    }
    return GSIG_OK;
}

static gsig_status decide_parts(reader *r)
{
    for (int part = 0; part < r->parts && r->parts > 1; part++) {
        const signal_list list = signals_list(r->signals, r->file_channels, NULL, part);
        char subject[48];
        snprintf(subject, sizeof(subject), "signals at %g Hz", list.rate);
        TRY(reader_decide(r, subject, list.names, "%s; --columns %s chooses them",
                          part == r->params.part ? "these are the ones described" : "they have frames of their own",
                          list.columns));
    }
    const signal_list others = signals_list(r->signals, r->file_channels, NULL, NO_PART);
    return others.count ? reader_decide(r, "not chosen", others.names, "--columns leaves them out") : GSIG_OK;
}

gsig_status signals_present(reader *r, const file_signal *signals, int count)
{
    r->signals = signals;
    r->file_channels = count;
    r->measured = r->length_exact = true;
    r->format.dtype = GSIG_FLOAT64;
    r->format.channels = 0;
    for (const file_signal *s = signals; s < signals + count; s++) {
        r->parts = MAX(r->parts, s->part + 1);
        r->format.channels += s->part == r->params.part;
    }
    if (!r->format.channels)
        return FAIL(GSIG_ERROR_INVALID, "%s: there is no part %d; it has only %d", r->input.name, r->params.part,
                    r->parts);
    for (const file_signal *s = signals; s < signals + count; s++) {
        if (s->part == r->params.part) {
            r->format.rate = s->rate;
            TRY(reader_name_channel(r, s->channel, s->name, s->unit));
        }
    }
    return r->whole ? GSIG_OK : decide_parts(r);
}

static bool is_listed(const file_signal *s, const bool *parts, int part)
{
    return parts ? s->part != NO_PART && parts[s->part] : s->part == part;
}

static void add_range(signal_list *list, int first, int last)
{
    const size_t used = strlen(list->columns), room = sizeof(list->columns) - used;
    const char *comma = used ? "," : "";
    if (room < sizeof(",9999-9999,...")) {
        if (list->columns[used - 1] != '.')
            snprintf(list->columns + used, room, ",...");
    } else if (first == last) {
        snprintf(list->columns + used, room, "%s%d", comma, first);
    } else {
        snprintf(list->columns + used, room, "%s%d-%d", comma, first, last);
    }
}

signal_list signals_list(const file_signal *signals, int count, const bool *parts, int part)
{
    signal_list list = { 0 };
    int named = 0;
    for (int i = 0, first = 0; i < count; i++) {
        if (!is_listed(&signals[i], parts, part)) {
            first = i + 1;
            continue;
        }
        if (!list.count++)
            list.rate = signals[i].rate;
        const size_t used = strlen(list.names);
        if (used + (size_t)2 * MAX_LISTED_NAME < sizeof(list.names))
            snprintf(list.names + used, MAX_LISTED_NAME, "%s%s", named++ ? ", " : "",
                     *signals[i].name ? signals[i].name : "(no name)");
        if (i + 1 == count || !is_listed(&signals[i + 1], parts, part))
            add_range(&list, first + 1, i + 1);
    }
    if (named < list.count)
        snprintf(list.names + strlen(list.names), MAX_LISTED_NAME, " and %d more", list.count - named);
    return list;
}
