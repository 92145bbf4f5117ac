/* Pixel formats, and checks on the images that callers pass in. */
#ifndef CORE_IMAGE_H
#define CORE_IMAGE_H

#include "core/common.h"
#include "kernels/image/image.h"

#include <gpusig/image.h>

typedef enum pixel_model { MODEL_GRAY, MODEL_YUV, MODEL_RGB } pixel_model;

typedef struct pixel_layout {
    pixel_model model;
    kernel_depth depth;
    int channels[IMAGE_PLANES]; /* 0 past the last plane */
    int shift_x, shift_y;       /* of every plane but the first */
    bool blue_first;
} pixel_layout;

/* Names indexed by their enums, and ended by NULL. The matrices are those that can be converted. */
extern const char *const pixels_names[], *const range_names[], *const matrix_names[], *const siting_names[];

const pixel_layout *pixel_layout_of(gsig_pixels pixels);

static inline int layout_planes(const pixel_layout *layout)
{
    return 1 + !!layout->channels[1] + !!layout->channels[2];
}

/* The samples of a plane that cover `pixels` along an axis with this shift. */
static inline int subsampled(int pixels, int plane, int shift)
{
    return plane ? (pixels + shift) >> shift : pixels;
}

/* A position in pixels, from the centre of the top left pixel. */
typedef struct pixel_offset {
    double x, y;
} pixel_offset;

/* The offset of the first chroma sample: 0, 0.5 or 1 along a subsampled axis, and 0 along any other. */
pixel_offset chroma_offset(const gsig_format *format);

/* The siting with the nearest offsets. */
gsig_siting siting_at(pixel_offset offset);

static inline bool format_weights_by_alpha(const gsig_format *format)
{
    return pixel_layout_of(format->pixels)->channels[0] > IMAGE_ALPHA && format->alpha == GSIG_ALPHA_STRAIGHT;
}

/* A level is zero + span x its value, which runs from 0 to 1 for luma and RGB, and from -1/2 to 1/2 for chroma. */
typedef struct level_range {
    int zero, span;
} level_range;

level_range luma_range(const gsig_format *format);
level_range chroma_range(const gsig_format *format);

/* Checks a format's image fields, and resolves those that are AUTO. */
gsig_status image_format_settle(gsig_format *format);
size_t image_size(const gsig_format *format);

/* The image of a frame at `data` with no padding. */
gsig_image image_packed(const gsig_format *format, void *data);

kernel_plane image_plane(const gsig_image *image, int plane);

/* Copies the caller's image, and checks it against a format. `role` is for the message. */
gsig_status image_import(gsig_image *image, const gsig_image *from, const gsig_format *format, const char *role);
bool images_overlap(const gsig_image *a, const gsig_image *b);

#endif
