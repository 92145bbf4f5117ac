/* Tells signals from events, clocks and labels, by a channel's name and by its values. */
#ifndef IO_RECORDING_ROLES_H
#define IO_RECORDING_ROLES_H

#include "core/common.h"

#include <gpusig/source.h>

#include <math.h>

#define PROFILE_LEVELS 8

static inline bool same_value(double a, double b)
{
    return a == b || (isnan(a) && isnan(b));
}

/* Decimates an analog trigger line: of several samples, keeps the one that is furthest from the previous result, so
 * that both edges of a brief pulse show. Zero-initialise it. */
typedef struct pulse_keeper {
    double before, best;
    bool started, filled;
} pulse_keeper;

/* Returns whether `value` is the best so far. */
static inline bool pulse_offer(pulse_keeper *k, double value)
{
    if (!k->started || isnan(k->before))
        k->before = value;
    const bool better = !k->filled || isnan(k->best) || fabs(value - k->before) > fabs(k->best - k->before);
    k->best = better ? value : k->best;
    k->started = k->filled = true;
    return better;
}

/* Gives the best value, and starts on the next sample. */
static inline double pulse_take(pulse_keeper *k)
{
    k->filled = false;
    return k->before = k->best;
}

/* Statistics of one channel's values, in constant memory. Zero-initialise it. */
typedef struct value_profile {
    int64_t samples, changes, falls;
    int64_t smooth;   /* changes such as a waveform makes: by one count, or after a single sample */
    int64_t run;      /* samples since the last change */
    int64_t shortest; /* the shortest run between two changes; 0 until there is such a run */
    int64_t skips;    /* rises by more than one, while `counts` is true */
    double last, least, most;
    bool fractional;
    bool counts; /* the value has risen by one at every sample, except at overflows and rare skips */
    bool busy;   /* the channel has many values and changes too often to hold codes, whatever follows */

    struct profile_level {
        double value;
        int64_t samples, runs, smooth;
    } levels[PROFILE_LEVELS]; /* the first distinct values, NaN among them */
    int n_levels, level;      /* `level` is the index of `last` in `levels`, or PROFILE_LEVELS */
} value_profile;

/* Takes the next value. Returns false once later values cannot change the verdict, which for a usual signal is within a
 * hundred samples. */
bool profile_add(value_profile *p, double value);

typedef struct role_verdict {
    gsig_role role;
    const char *reason; /* a static string */
    bool guessed;       /* from the values alone */
    double rest;        /* an event channel's value between events, which may be NaN */
    bool analog;        /* a label that is a noisy trigger line, whose pulses a lower rate must keep */
} role_verdict;

/* `p` is NULL to judge by the name alone. */
role_verdict role_judge(const char *name, const char *unit, const value_profile *p);

/* Judges a channel of an array, whose channels have no names: only rare codes are events, and all else is a signal. */
role_verdict role_judge_unnamed(const value_profile *p);

/* A channel's name in quotes, or "channel 2" for the nameless one at index 1. */
typedef struct channel_title {
    char text[72];
} channel_title;

channel_title channel_title_of(const gsig_channel_info *info, int index);

/* The verdict for a channel that --columns names. */
extern const role_verdict role_asked;

/* If a file would have no signal, a channel that only its values ruled out, such as a lone square wave, becomes a
 * signal. Call role_promote() for each channel, in rounds until there is a signal; constants are promoted last. */
#define PROMOTION_ROUNDS 2
void role_promote(role_verdict *verdict, int round);

#endif
