/* Helpers shared by the image operators. */
#ifndef SIGNAL_IMAGE_OP_H
#define SIGNAL_IMAGE_OP_H

#include "core/image.h"
#include "kernels/image/alpha.h"
#include "signal/op/op.h"

/* Initialises an image operator's op_class, which also needs a process_rows(). */
#define IMAGE_OPERATOR(op_name, text)                                                                                  \
    .info = { .name = (op_name), .summary = (text), .input = GSIG_MEDIA_IMAGES, .output = GSIG_MEDIA_IMAGES },         \
    .process = image_process

extern const op_class op_bilateral, op_blur, op_crop, op_denoise, op_equalize, op_format, op_image_copy, op_median,
    op_rotate, op_scale, op_sharpen, op_sobel;

/* Runs process_rows() over each whole frame of a block. */
gsig_status image_process(gsig_op *op, const gsig_block *in, gsig_block *out);

/* Replaces a planned operator on interlaced frames by a pair of its class, one for each field. The caller destroys
 * `*op` even on failure. */
gsig_status image_split_fields(gsig_op **op, const void *params);

/* The step, in rows of the frame, between the rows that an operator works on, and its first row. */
static inline int field_step(const gsig_op *op)
{
    return op->field ? 2 : 1;
}

static inline int field_first(const gsig_op *op)
{
    return op->field == FIELD_BOTTOM;
}

/* How many of a plane's top `rows` the operator works on. */
static inline int field_rows(const gsig_op *op, int rows)
{
    return op->field ? (rows + 1 - field_first(op)) / 2 : rows;
}

/* The operator's rows of one plane of an image. format_plane() does the same for a format, with no data. */
kernel_plane op_plane(const gsig_op *op, const gsig_image *image, int plane);
kernel_plane format_plane(const gsig_op *op, const gsig_format *format, int plane);

image_pass image_pass_of(const gsig_op *op, const image_rows *rows);

/* As image_pass_of(), for the planes from `first` up to but not including `end`. */
image_pass image_pass_part(const gsig_op *op, const image_rows *rows, int first, int end);

/* Call after a window filter's own kernel. If colours are weighted by alpha, queues the job for the same rows. */
gsig_status image_weight_by_alpha(gsig_op *op, const image_rows *rows, alpha_job job);

/* Queues a copy of the planes from `first` on. */
gsig_status image_copy_planes(gsig_op *op, const image_rows *rows, int first);

static inline const pixel_layout *op_layout(const gsig_op *op)
{
    return pixel_layout_of(op->in.pixels);
}

/* How many pixels a plane's sample spans, across and down. */
int plane_span_x(const gsig_op *op, int plane);
int plane_span_y(const gsig_op *op, int plane);

/* Converts seconds of one CPU core per sample to op->work. */
double image_work(const gsig_format *format, double each);

/* Scales an option in 8-bit levels to the operator's depth. */
double image_levels(const gsig_op *op, double levels);

/* Reads "1280x720". A side that is left out is 0. */
gsig_status image_parse_size(const char *text, int *width, int *height);

typedef struct convolve_setup {
    size_t struct_size;
    const double *weights;
    int64_t rows, columns;
    bool normalize, luma;
    double bias;
} convolve_setup;

/* Creates the operator convolve, once its kernel has been read. */
gsig_status image_convolve_create(convolve_setup setup, const gsig_format *input, gsig_op **op);

#endif
