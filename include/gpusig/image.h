/* Pictures in the caller's memory. */
#ifndef GPUSIG_IMAGE_H
#define GPUSIG_IMAGE_H

#include <gpusig/format.h>

GSIG_BEGIN_DECLS

#define GSIG_MAX_PLANES 4

typedef struct gsig_image {
    size_t struct_size;
    int width, height;
    gsig_pixels pixels;
    void *planes[GSIG_MAX_PLANES];    /* the top row of each plane */
    int64_t strides[GSIG_MAX_PLANES]; /* bytes from a row to the row below; negative for a bottom-up image */
} gsig_image;

#define GSIG_IMAGE_DEFAULTS .struct_size = sizeof(gsig_image)
#define GSIG_IMAGE(...)     ((gsig_image){ GSIG_IMAGE_DEFAULTS, __VA_ARGS__ })

/* Points `image`, which was initialised with GSIG_IMAGE(), at the gsig_format_frame_size() bytes of a frame with no
 * padding. */
GSIG_API gsig_status gsig_image_wrap(gsig_image *image, const gsig_format *format, void *data);

/* Gives the bytes per row and the number of rows of a plane; false past the last plane. */
GSIG_API bool gsig_image_plane_size(const gsig_image *image, int plane, int64_t *row_size, int *rows);

GSIG_END_DECLS

#endif
