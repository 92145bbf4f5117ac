/* Any number of second-order sections, with their state on the device. */
#ifndef SIGNAL_IIR_CASCADE_H
#define SIGNAL_IIR_CASCADE_H

#include "core/table.h"
#include "kernels/filter/iir.h"
#include "signal/iir/section.h"
#include "signal/op/history.h"
#include "signal/op/op.h"

#define CASCADE_MAX_SECTIONS 65536

typedef struct cascade {
    int64_t n_sections;
    double *sos; /* as given */
    section *sections;
    double scales[IIR_MAX_SECTIONS]; /* scales of each section's output and state, which keep float32 in range */
    int lanes;
    bool wide;
    int64_t wide_frames; /* the next frames that are filtered in double, even if not `wide` */

    gsig_context *ctx;
    iir_job *jobs; /* one job for every IIR_MAX_SECTIONS sections */
    const device_table *tables;
    void *ends;
    double *state;          /* [lanes][n_sections][2] */
    const double *unit;     /* a lane's state after an endless input of 1; NULL if there is none */
    kernel_signal relay[2]; /* buffers from one job to the next */
    int64_t relay_frames;
} cascade;

/* Plans a cascade for signals of this format, without a device. */
gsig_status cascade_plan(cascade *c, const double *sos, int64_t n_sections, const gsig_format *format);
gsig_status cascade_start(cascade *c, gsig_context *ctx, const gsig_format *format);
void cascade_destroy(cascade *c);

/* Seconds of one CPU core per frame. */
double cascade_work(const cascade *c);
void cascade_respond(const cascade *c, double rate, tone *t);

gsig_status cascade_reset(cascade *c);

/* Fails if a constant input does not lead to a constant state, as with a pole at 0 Hz. */
gsig_status cascade_check_steady(const cascade *c);

/* Sets the steady state for a constant input equal to the first frame of `level`. */
gsig_status cascade_settle(cascade *c, kernel_signal level);

/* Filters in double until the present state has died away, for a state whose parts may be large and cancel. */
void cascade_widen_start(cascade *c);

/* `in` and `out` must not overlap. */
gsig_status cascade_run(cascade *c, kernel_signal in, kernel_signal out, int64_t frames);

/* The state as [lanes][n_sections][2] in SciPy's transposed direct form; setting overwrites `state`. Both wait for the
 * stream. */
gsig_status cascade_set_state(cascade *c, double *state);
gsig_status cascade_get_state(cascade *c, double *state);

#endif
