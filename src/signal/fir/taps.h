/* Taps on the host. */
#ifndef SIGNAL_FIR_TAPS_H
#define SIGNAL_FIR_TAPS_H

#include "signal/op/op.h"

/* A copy of `count` finite values, which the caller frees. `name` is for the message. */
gsig_status taps_copy(const double *values, int64_t count, const char *name, double **copy);

typedef struct taps_view {
    const double *taps;
    int64_t count, stride; /* in doubles */
    bool is_complex;
    double rate;   /* taps per second */
    double centre; /* the index of the tap at zero delay */
} taps_view;

void taps_respond(const taps_view *view, tone *t);

#endif
