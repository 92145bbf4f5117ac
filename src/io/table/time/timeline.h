/* Checks whether a table's rows are evenly spaced, in one pass and constant memory.
 *
 * A row's lateness is its time less its number times the usual step. Jitter, and rows that are stamped in packets, are
 * late for a while and then catch up. After dropped rows, every row is later than every row before them. */
#ifndef IO_TABLE_TIME_TIMELINE_H
#define IO_TABLE_TIME_TIMELINE_H

#include "core/common.h"

#define TIMELINE_RING  4096
#define TIMELINE_MARKS 64

typedef enum timeline_fault {
    TIMELINE_EVEN,
    TIMELINE_DROPPED,
    TIMELINE_REPEATED, /* a row too many */
    TIMELINE_DRIFTS,   /* the rate changes */
    TIMELINE_BACKWARD, /* time goes back; outranks the other faults */
} timeline_fault;

/* Zero-initialise it. Times are in any unit, from 0 at the first row. */
typedef struct timeline {
    double resolution; /* set by the caller: the size of the last digit */

    int64_t rows;
    double span;              /* the last time */
    double usual;             /* the usual step; 0 if the clock is too coarse to show it */
    bool packets;             /* rows come in packets: only the mean of several steps is near `usual` */
    double shortest, longest; /* among the steps that were not faults */

    /* Steps that are long but not faults, each of which starts a packet. */
    int64_t n_packets;
    struct timeline_packet {
        int64_t row;
        double time;
    } first_packet, last_packet;

    int64_t leading;  /* rows with no time before the first row that has a time */
    double lead_in;   /* the time that the leading rows took, which `span` includes */
    int64_t untimed;  /* rows with no time since the last row that had a time */
    bool has_untimed; /* earlier rows also lacked a time */

    timeline_fault fault;
    int64_t fault_line; /* the line of the first fault */
    double fault_step;
    int64_t faults;
    double missing;   /* dropped rows, less repeated rows */
    double widest;    /* the widest gap */
    int64_t best_run; /* the most consecutive steps with no fault */
    double best_span; /* the time that best_run took */

    /* The rest is private. */
    int64_t judged, run_begin;
    double run_time;
    double packet;      /* the time from one packet to the next, or 0 */
    double least_shift; /* the smallest change of lateness that a dropped row leaves */
    double least_reach; /* rows over which rounding evens out */
    double times[TIMELINE_RING];
    int64_t lines[TIMELINE_RING];
    struct timeline_mark {
        double time;
        int64_t line;
    } marks[TIMELINE_MARKS]; /* of every (1 << mark_shift)th row */
    int mark_shift;
} timeline;

void timeline_add(timeline *t, double time, int64_t line);

/* Adds a row whose time is missing. Its time is interpolated from the rows around it. */
static inline void timeline_add_untimed(timeline *t)
{
    ++*(t->rows ? &t->untimed : &t->leading);
}

/* Completes the public fields. */
void timeline_end(timeline *t);

#endif
