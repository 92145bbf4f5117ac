/* Files whose signals do not all share their frames, and so come in parts. */
#ifndef IO_RECORDING_PARTS_H
#define IO_RECORDING_PARTS_H

#include "io/reader.h"

#define MAX_SIGNALS 9999 /* as many as EDF can count */
#define NO_PART     (-1)

typedef struct file_signal {
    const char *name, *unit;
    double rate;
    role_verdict verdict; /* if left zeroed, the role is judged by the name alone */

    /* Set by signals_group(). */
    bool
        /* Not selected by params.columns; an event, clock or label still joins a part whose frames it shares. */
        unchosen;
    int part;    /* or NO_PART */
    int channel; /* within the part's frames, as the reader gives them */

    int64_t cut; /* frames that FRAMES_NATIVE leaves out of its gaps */
} file_signal;

/* Assigns each signal that params.columns selects to the first part with which it `shares` frames. */
typedef bool (*signals_share_fn)(const void *user, int first, int other);
gsig_status signals_group(const reader *r, file_signal *signals, int count, signals_share_fn shares, const void *user);

/* Sets up the reader for the part in its params: the format except its length, the channels' names, and one decision
 * per part. */
gsig_status signals_present(reader *r, const file_signal *signals, int count);

/* A summary of some signals, for a message. */
typedef struct signal_list {
    int count;
    double rate;       /* the first signal's rate */
    char names[200];   /* "Fp1, Fp2 and 30 more" */
    char columns[400]; /* "1-3,7" */
} signal_list;

/* Lists the signals of the parts that are marked in `parts`, or if `parts` is NULL, of `part`. */
signal_list signals_list(const file_signal *signals, int count, const bool *parts, int part);

#endif
