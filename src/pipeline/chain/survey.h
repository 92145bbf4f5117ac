/* What a chain needs from outside, as its text tells before there is a format to plan it for. */
#ifndef PIPELINE_CHAIN_SURVEY_H
#define PIPELINE_CHAIN_SURVEY_H

#include "core/common.h"

#include <sys/stat.h>

typedef struct chain_survey {
    const char *needs_rate;  /* the first operator that takes a frequency or gives spectra, or NULL */
    const char *demodulator; /* the first, or NULL */
    bool only_copies;
    double shift;    /* hertz that it adds to every frequency */
    int derivative;  /* the order of the derivative by time that the result is, which divides its unit by seconds */
    bool loses_unit; /* the result is not in the input's unit, as a demodulated frequency is not */
    bool reads_file; /* the one that was asked about */
} chain_survey;

/* `file` may be NULL. */
gsig_status survey_chain(const char *text, const struct stat *file, chain_survey *survey);

#endif
