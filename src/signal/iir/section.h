/* Second-order sections in the form that kernels/filter/iir.h describes, and what can be known of a cascade beforehand.
 */
#ifndef SIGNAL_IIR_SECTION_H
#define SIGNAL_IIR_SECTION_H

#include "core/common.h"

typedef struct section {
    double alpha, beta, cross, gain, b1, b2;
    double radius; /* of the larger pole */
} section;

/* From b0 b1 b2 a0 a1 a2. `index` is for the message. */
gsig_status section_from_sos(section *s, const double *sos, int64_t index);

/* The transfer function at z. */
double _Complex section_at(const section *s, double _Complex z);

/* In frames, on the unit circle. */
double section_delay(const section *s, double _Complex z);

/* Where its response may peak: the angle of its slower pole, or for a `side` of -1 or 1, just beside that. */
double section_angle(const section *s, int side);

/* Fills an IIR_TABLE. */
void section_table(const section *s, double *table);

/* Of at most IIR_MAX_SECTIONS: */

/* The matrix that takes their state over IIR_RUN frames of silence. */
void sections_leap(const section *s, int count, double *leap);

/* Frames until what an input has left in any of them falls under `tolerance` of its level; at most INT32_MAX. */
int64_t sections_memory(const section *s, int count, double tolerance);

/* How much more than its own size a rounding error between sections can grow by the output, relative to the signal.
 * Also gives, for each section, a power of two that brings its output's peak gain near 1; the last is 1. */
double sections_condition(const section *s, int count, double *scales);

#endif
