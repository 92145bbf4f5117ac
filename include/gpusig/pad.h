/* What a filter takes to lie past the ends of a signal. */
#ifndef GPUSIG_PAD_H
#define GPUSIG_PAD_H

typedef enum gsig_pad {
    GSIG_PAD_ZERO, /*    0    0 | a b c |    0    0 */
    GSIG_PAD_EDGE, /*    a    a | a b c |    c    c   filtfilt's "constant", resample_poly's "edge" */
    GSIG_PAD_EVEN, /*    c    b | a b c |    b    a   resample_poly's "reflect" */
    GSIG_PAD_ODD,  /* 2a-c 2a-b | a b c | 2c-b 2c-a */

    /* For gsig_array_pad() alone. */
    GSIG_PAD_SYMMETRIC, /* b a | a b c | c b */
    GSIG_PAD_WRAP,      /* b c | a b c | a b */
} gsig_pad;

#endif
