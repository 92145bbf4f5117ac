#include "io/recording/events.h"

#include "io/recording/roles.h"

#include <math.h>

typedef struct placed_event {
    int64_t nearest, row; /* the event's nearest row, and the row where it starts */
    int64_t end;          /* past its last row, unless the next event starts sooner */
    double value;
    bool spaced; /* the row before the event is at rest */
} placed_event;

static gsig_status add_event(event_track *t, double position, double value, bool spaced)
{
    if (t->first > t->count / 2) {
        memmove(t->events, t->events + t->first, (size_t)(t->count - t->first) * sizeof(*t->events));
        t->count -= t->first;
        t->first = 0;
    }
    placed_event *more = grow(t->events, t->count, sizeof(*more));
    if (!more)
        return fail_memory();
    t->events = more;
    const int64_t nearest = llround(fmin(fmax(position, 0), 1e18)), earliest = MAX(t->free_row + spaced, t->row);
    const int64_t row = MAX(nearest, earliest);
    t->events[t->count++] = (placed_event){ nearest, row, INT64_MAX, value, spaced };
    t->free_row = row + 1;
    t->code = value;
    return GSIG_OK;
}

gsig_status events_sample(event_track *t, double position, double value)
{
    if (t->run && same_value(value, t->value)) {
        t->run++;
        return GSIG_OK;
    }
    const bool rested = t->run && same_value(t->value, t->rest);
    if (t->run && !rested)
        t->events[t->count - 1].end = t->run == 1 && !t->states ? 0 : llround(position);
    t->value = value;
    t->run = 1;
    if (same_value(value, t->rest))
        return GSIG_OK;
    return add_event(t, position, value, rested && (t->spaced || (t->count && same_value(value, t->code))));
}

gsig_status events_mark(event_track *t, double position, double value)
{
    TRY(add_event(t, position, value, false));
    t->events[t->count - 1].end = 0;
    return GSIG_OK;
}

static int64_t first_waiting(const event_track *t)
{
    return t->first + (t->first < t->count && t->events[t->first].row < t->row);
}

int64_t events_waiting(const event_track *t)
{
    return t->count - first_waiting(t);
}

static bool draw_back(event_track *t, int64_t first, int64_t rows)
{
    for (int64_t i = t->count - 1, limit = rows; i >= first; i--) {
        placed_event *e = &t->events[i];
        e->row = MIN(e->row, limit - 1);
        limit = e->row - e->spaced;
    }
    return first == t->count || t->events[first].row >= t->row;
}

bool events_end(event_track *t, int64_t rows)
{
    const int64_t first = first_waiting(t);
    if (t->run == 1 && !t->states && !same_value(t->value, t->rest))
        t->events[t->count - 1].end = 0;
    if (draw_back(t, first, rows))
        return true;

    /* There is no room for the resting rows. */
    for (int64_t i = first, free_row = t->row; i < t->count; i++) {
        placed_event *e = &t->events[i];
        e->spaced = false;
        e->row = MAX(e->nearest, free_row);
        free_row = e->row + 1;
    }
    return draw_back(t, first, rows);
}

double events_next(event_track *t)
{
    const int64_t row = t->row++;
    while (t->first + 1 < t->count && t->events[t->first + 1].row <= row)
        t->first++;
    if (t->first == t->count)
        return t->rest;
    const placed_event *e = &t->events[t->first];
    const bool yields = t->first + 1 < t->count && e[1].spaced && e[1].row == row + 1;
    return row == e->row || (row > e->row && row < e->end && !yields) ? e->value : t->rest;
}

void events_free(event_track *t)
{
    free(t->events);
}

gsig_status fail_crowded(const char *input, const char *channel)
{
    return FAIL(
        GSIG_ERROR_DATA,
        "%s: %s has more events than the output has rows; resample to a higher rate, or if it is a signal, name "
        "it in `columns`",
        input, channel);
}
