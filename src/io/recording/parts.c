#include "io/recording/parts.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_LISTED_NAME 40 /* bytes, with its separator; and enough for " and N more" */

static void complete_roles(file_signal *signals, int count)
{
    for (file_signal *s = signals; s < signals + count; s++)
        if (!s->verdict.reason)
            s->verdict = role_judge(s->name, s->unit, NULL);
    for (int round = 0; round < PROMOTION_ROUNDS; round++) {
        for (int i = 0; i < count; i++)
            if (signals[i].verdict.role == GSIG_ROLE_SIGNAL)
                return;
        for (int i = 0; i < count; i++)
            role_promote(&signals[i].verdict, round);
    }
}

static gsig_status choose(const reader *r, file_signal *signals, int count)
{
    const char **names = calloc((size_t)count, sizeof(*names));
    column_choice *choices = calloc((size_t)count, sizeof(*choices));
    gsig_status status = names && choices ? GSIG_OK : fail_memory();
    for (int i = 0; !status && i < count; i++)
        names[i] = signals[i].name;
    if (!status)
        status = reader_choose(r, "`columns`", r->params.columns, count, names, choices);
    for (int i = 0; !status && i < count; i++) {
        signals[i].unchosen = choices[i] == COLUMN_LEFT_OUT;
        signals[i].part = NO_PART;
        if (choices[i] == COLUMN_NAMED)
            signals[i].verdict = role_asked;
    }
    free(names);
    free(choices);
    return status;
}

static void fill_part(file_signal *signals, int count, int first, int part, signals_share_fn shares, const void *user)
{
    for (int i = 0, channel = 0; i < count; i++) {
        file_signal *s = &signals[i];
        if (s->part == NO_PART && (!s->unchosen || s->verdict.role != GSIG_ROLE_SIGNAL) &&
            s->rate == signals[first].rate && (i == first || !shares || shares(user, first, i))) {
            s->part = part;
            s->channel = channel++;
        }
    }
}

gsig_status signals_group(const reader *r, file_signal *signals, int count, signals_share_fn shares, const void *user)
{
    complete_roles(signals, count);
    TRY(choose(r, signals, count));

    /* Parts with a signal come first. */
    int parts = 0;
    for (int any_role = 0; any_role < 2; any_role++)
        for (int i = 0; i < count; i++)
            if (signals[i].part == NO_PART && !signals[i].unchosen &&
                (any_role || signals[i].verdict.role == GSIG_ROLE_SIGNAL))
                fill_part(signals, count, i, parts++, shares, user);
    return parts ? GSIG_OK : FAIL(GSIG_ERROR_INVALID, "%s: `columns` leaves nothing to read", r->input.name);
}

static gsig_status decide_parts(reader *r)
{
    for (int i = 0; i < r->file_channels; i++) {
        const file_signal *s = &r->signals[i];
        TRY(reader_decide_role(r, i + 1, &(gsig_channel_info){ s->name, s->unit, s->verdict.role, s->verdict.reason }));
    }
    for (int part = 0; part < r->parts && r->parts > 1; part++) {
        const signal_list list = signals_list(r->signals, r->file_channels, NULL, part);
        char subject[48];
        snprintf(subject, sizeof(subject), "signals at %g Hz", list.rate);
        TRY(reader_decide(r, subject, list.names, "%s; `columns=%s` chooses them",
                          part == r->params.part ? "these are the ones described" : "they are read separately",
                          list.columns));
    }
    const signal_list others = signals_list(r->signals, r->file_channels, NULL, NO_PART);
    return others.count ? reader_decide(r, "not chosen", others.names, "`columns` leaves them out") : GSIG_OK;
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
            channel_set_role(&r->channels[s->channel], s->verdict);
            r->channels[s->channel].unchosen = s->unchosen;
        }
    }
    return r->whole ? GSIG_OK : decide_parts(r);
}

static bool is_listed(const file_signal *s, const bool *parts, int part)
{
    const int own = s->unchosen ? NO_PART : s->part;
    return parts ? own != NO_PART && parts[own] : own == part;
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
