/* What an operator does to a signal, as far as its params tell. Outputs record this in their units and metadata. */
#ifndef SIGNAL_OP_EFFECTS_H
#define SIGNAL_OP_EFFECTS_H

#include <gpusig/op.h>

typedef struct op_effects {
    const char *name; /* the operator's */
    unsigned traits;  /* gsig_op_trait bits */
    bool copies;      /* every sample stays as it is */
    bool flat;        /* all the frequencies that are kept are scaled alike */
    int derivative;   /* the order of the time derivative that the result is */

    /* In hertz; 0 where it does not apply. */
    double shift;               /* added to every frequency */
    double highpass, lowpass;   /* the edges of the passband */
    double stop_low, stop_high; /* the edges of the stopband; a notch has only stop_low */
} op_effects;

#endif
