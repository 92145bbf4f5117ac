/* What an operator does to a signal, as far as its params tell. Outputs record this in their units and metadata. */
#ifndef SIGNAL_OP_EFFECTS_H
#define SIGNAL_OP_EFFECTS_H

#include <gpusig/op.h>

typedef struct op_effects {
    const char *name; /* the operator's */
    unsigned traits;  /* gsig_op_trait bits */
    bool copies;      /* every sample stays as it is */
    bool flat;        /* it scales all the frequencies that it keeps alike */
    int derivative;   /* the order of the derivative by time that the result is */

    /* In hertz; 0 where it does not apply. */
    double shift;               /* added to every frequency */
    double highpass, lowpass;   /* the edges of the band that it keeps */
    double stop_low, stop_high; /* the edges of the band that it removes; a notch has only the first */
} op_effects;

#endif
