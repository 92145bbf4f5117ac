/* Moves the events of one channel to the rows of another rate. Every event gets a row, in order: its nearest, or the
 * next that is free. */
#ifndef IO_RECORDING_EVENTS_H
#define IO_RECORDING_EVENTS_H

#include "core/common.h"

/* Set the first three fields, and zero the rest. Positions are in rows of the output, and must not decrease. */
typedef struct event_track {
    double rest; /* the value between events, which may be NaN */
    /* Keep a resting row between any two events that had a rest between them, not only between events of the same
     * code. */
    bool spaced;
    bool states; /* a run of one sample lasts until the next run; else it marks a moment, and gets one row */

    struct placed_event *events; /* the events from `first` on still have rows to give */
    int64_t first, count;
    int64_t row;        /* the next row to give */
    int64_t free_row;   /* the first row after the latest event's row */
    int64_t run;        /* samples of the latest value; 0 before the first */
    double value, code; /* of the latest sample, and of the latest event */
} event_track;

/* Takes the input's next sample. */
gsig_status events_sample(event_track *t, double position, double value);

/* Takes an event that lasts one row. */
gsig_status events_mark(event_track *t, double position, double value);

/* Events that have not been given yet. */
int64_t events_waiting(const event_track *t);

/* Call after the last sample. Moves waiting events earlier, to fit in an output of `rows` rows. False if they cannot
 * fit. */
bool events_end(event_track *t, int64_t rows);

/* The value of the next row. The track must have taken the samples up to that row, and one more. */
double events_next(event_track *t);

void events_free(event_track *t);

/* Fails, saying that the output has fewer rows than the channel has events. */
gsig_status fail_crowded(const char *input, const char *channel);

#endif
