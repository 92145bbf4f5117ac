/* Second-order sections in the form that kernels/filter/iir.h describes, and the analysis of a cascade before it
 * runs. */
#ifndef SIGNAL_IIR_SECTION_H
#define SIGNAL_IIR_SECTION_H

#include "core/common.h"

typedef struct section {
    double alpha, beta, cross, gain, b1, b2;
    double radius; /* of the larger pole */
} section;

/* Up to this sections_condition(), float32 arithmetic stays within a few millionths. At 50, a tone at the edge of a
 * Chebyshev filter's band is off by 2e-5. */
#define MAX_NARROW_CONDITION 16

/* Makes a section from b0 b1 b2 a0 a1 a2. `index` is for the message. */
gsig_status section_from_sos(section *s, const double *sos, int64_t index);

/* The transfer function at z. */
double _Complex section_at(const section *s, double _Complex z);

/* The magnitude of section_at(). */
double section_gain(const section *s, double _Complex z);

/* The group delay in frames, at `z` on the unit circle. */
double section_delay(const section *s, double _Complex z);

/* Where a section's response may peak: the angle of its slower pole, or for a `side` of -1 or 1, just beside that. */
double section_angle(const section *s, int side);

/* Fills an IIR_TABLE. */
void section_table(const section *s, double *table);

/* The functions below take at most IIR_MAX_SECTIONS sections. */

/* The matrix that advances the sections' state over IIR_RUN frames of silence. */
void sections_leap(const section *s, int count, double *leap);

/* The peak gains on the circle of this radius: to each section's output, and from there to the end. */
void sections_peak_gains(const section *s, int count, double radius, double *to, double *from);

/* Frames until an input's remnant in every section falls under `tolerance` of its level; at most INT32_MAX. */
int64_t sections_memory(const section *s, int count, double tolerance);

/* The factor by which a rounding error between sections can grow on its way to the output, relative to the signal. Also
 * gives, for each section, a power of two that brings its output's peak gain near 1; the last is 1. */
double sections_condition(const section *s, int count, double *scales);

#endif
