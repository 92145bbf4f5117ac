/* What was done to the samples that an output gets, for the metadata that writers keep. */
#ifndef IO_SINK_PROCESSING_H
#define IO_SINK_PROCESSING_H

#include "signal/op/effects.h"

/* All zeros says that nothing is known. */
typedef struct processing {
    bool known;
    op_effects *steps;
    int n_steps;
    char **files; /* that the steps read, and that the output therefore must not replace */
    int n_files;

    /* Of all the steps together, as in op_effects. */
    unsigned traits;
    bool copies;
    int derivative;
    double shift;
} processing;

/* Both copy what they are given. */
gsig_status processing_add_step(processing *p, const op_effects *step);
gsig_status processing_add_file(processing *p, const char *path);

void processing_free(processing *p);

#endif
