/* The base of operators that filter down the columns and along the rows. Each class makes the filter for one axis of
 * one plane. */
#ifndef SIGNAL_IMAGE_SEPARABLE_H
#define SIGNAL_IMAGE_SEPARABLE_H

#include "kernels/image/separable.h"
#include "signal/image/image_op.h"

typedef struct axis_shape {
    int in, out;   /* samples */
    int span;      /* pixels per sample, within a field if the operator works on one field */
    int pitch;     /* pixels of the frame from one sample to the next */
    double origin; /* the first sample's position, in pixels from the centre of the frame's first pixel */
    double ratio;  /* the input's pixels over the output's */
} axis_shape;

axis_shape axis_down(const gsig_op *op, int plane);

typedef struct separable separable;
struct separable {
    gsig_op op;
    separable_job job;

    /* Sets filter->taps, and uploads its tables. */
    gsig_status (*make_axis)(const separable *s, axis_shape shape, axis_filter *filter);
};

gsig_status separable_start(gsig_op *op);
gsig_status separable_process_rows(gsig_op *op, const image_rows *rows);
void separable_destroy(gsig_op *op);

/* The remaining members of a separable operator's op_class. */
#define SEPARABLE_METHODS                                                                                              \
    .start = separable_start, .process_rows = separable_process_rows, .by_field = true, .destroy = separable_destroy

#endif
