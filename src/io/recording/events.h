/* Moves the events of one channel to the rows of another rate. Every event gets a row, in order: its nearest, or the
 * next that is free. */
#ifndef IO_RECORDING_EVENTS_H
#define IO_RECORDING_EVENTS_H

#include "core/common.h"

/* Start one with the first three fields set and the rest zero. Positions are in rows of the output, and never fall. */
typedef struct event_track {
    double rest; /* the value between events, which may be NaN */
    bool spaced; /* keep a resting row between any two events that had one, not only between those of one code */
    bool states; /* a run of one sample lasts until the next run; else it marks a moment, and gets one row */

    struct placed_event *events; /* those from `first` on have rows still to give */
    int64_t first, count;
    int64_t row;        /* the next to give */
    int64_t free_row;   /* the first after that of the latest event */
    int64_t run;        /* samples of the latest value; 0 before the first */
    double value, code; /* of the latest sample, and of the latest event */
} event_track;

/* Takes the input's next sample. */
gsig_status events_sample(event_track *t, double position, double value);

/* Takes an event that lasts one row. */
gsig_status events_mark(event_track *t, double position, double value);

/* Events that have not been given yet. */
int64_t events_waiting(const event_track *t);

/* After the last sample: draws waiting events back to fit in an output of `rows` in all. False if they cannot. */
bool events_end(event_track *t, int64_t rows);

/* The value of the next row. The track must have taken the samples up to that row, and one more. */
double events_next(event_track *t);

void events_free(event_track *t);

/* Fails, saying that the output has fewer rows than the channel has events. */
gsig_status fail_crowded(const char *input, const char *channel);

#endif
