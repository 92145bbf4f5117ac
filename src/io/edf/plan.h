/* Plans the header of an EDF or BDF output: from the input's header if the input is EDF or BDF too, and else from the
 * source's description. */
#ifndef IO_EDF_PLAN_H
#define IO_EDF_PLAN_H

#include "io/edf/annotations.h"
#include "io/edf/read.h"
#include "io/recording/track_buffer.h"

#include <math.h>

/* Where one of the header's signals gets its samples. With neither a track nor a `from`, the signal holds the plan's
 * annotation lists. */
typedef struct edf_slot {
    track *track;           /* NULL if the input's bytes are copied */
    const edf_signal *from; /* the same signal in the input, or NULL */
    double rate;            /* 0 for annotations */
    bool keeps_integers;    /* the track's values stand for the input's integers, whose low bits are stored */
} edf_slot;

typedef struct edf_plan {
    edf_header header;
    edf_slot *slots; /* for each of the header's signals */
    track_buffer track_buffer;
    edf_file *from;               /* NULL, or the input */
    const edf_timeline *timeline; /* the input's timeline, if the output has the same records; else NULL */
    edf_lists lists;              /* the annotations, if there is no timeline */
    bool coarse_allowed;          /* the caller chose the sample type, so coarse steps are accepted */
} edf_plan;

/* Call before any samples, with the track buffer open. Plans all that can be known then, so that a failure comes
 * early. */
gsig_status edf_plan_begin(edf_plan *p, const writer *w);

/* Call after the last sample. Plans the records, the annotations and each signal's range. */
gsig_status edf_plan_end(edf_plan *p, const writer *w);

/* The value that stands for NaN, such as a blank cell, in a channel that is not filtered. */
static inline double edf_blank(const edf_slot *slot)
{
    return isnan(slot->track->rest) ? 0 : slot->track->rest;
}

/* records.c: sets the duration, the number of records and each signal's samples, for the frames so far. */
gsig_status edf_choose_record(edf_plan *p, const writer *w);
bool edf_is_whole(double samples);

/* range.c: sets the limits of a signal that has a track. */
gsig_status edf_fit_range(const edf_plan *p, const writer *w, edf_signal *s, edf_slot *slot);

/* Rewrites limits that strict readers refuse, such as missing, reversed or too wide limits, without changing the
 * values. */
void edf_mend_limits(edf_signal *s, int width);
void edf_set_digital(edf_signal *s, int32_t low, int32_t high);

/* fields.c: adds the output's chain to the prefiltering field of each signal that it filtered. */
void edf_describe_filters(edf_plan *p, const writer *w);

/* Gives the patient and the recording the words that EDF+ requires, if the file is EDF+ or the fields are empty. */
void edf_conform_fields(edf_header *h);

/* Copies a text, and cuts it between two characters if it is too long. */
void edf_copy_text(char *to, size_t size, const char *text);

#endif
