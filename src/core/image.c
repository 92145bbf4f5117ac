#include "core/image.h"
#include "core/extent.h"
#include "core/format.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

const char *const pixels_names[] = { "gray8",   "gray16",  "nv12",      "p010",      "yuv420p",
                                     "yuv422p", "yuv444p", "yuv420p10", "yuv422p10", "yuv444p10",
                                     "rgb",     "bgr",     "rgba",      "bgra",      NULL };
const char *const range_names[] = { "auto", "limited", "full", NULL };
const char *const matrix_names[] = { "auto", "bt601", "bt709", "bt2020", "smpte240m", "fcc", "ycgco", NULL };
const char *const siting_names[] = { "auto", "left", "center", "topleft", "top", "bottomleft", "bottom", NULL };

/* Indexed by the offset down and then across, in half pixels. */
static const gsig_siting sitings[3][3] = {
    { GSIG_SITING_TOP_LEFT, GSIG_SITING_TOP, GSIG_SITING_TOP_RIGHT },
    { GSIG_SITING_LEFT, GSIG_SITING_CENTER, GSIG_SITING_RIGHT },
    { GSIG_SITING_BOTTOM_LEFT, GSIG_SITING_BOTTOM, GSIG_SITING_BOTTOM_RIGHT },
};

/* clang-format off */
static const pixel_layout layouts[] = {
    [GSIG_PIXELS_GRAY8]     = { MODEL_GRAY, { 1, 0, 255 },   .channels = { 1 } },
    [GSIG_PIXELS_GRAY16]    = { MODEL_GRAY, { 2, 0, 65535 }, .channels = { 1 } },
    [GSIG_PIXELS_NV12]      = { MODEL_YUV,  { 1, 0, 255 },   .channels = { 1, 2 }, .shift_x = 1, .shift_y = 1 },
    [GSIG_PIXELS_P010]      = { MODEL_YUV,  { 2, 6, 1023 },  .channels = { 1, 2 }, .shift_x = 1, .shift_y = 1 },
    [GSIG_PIXELS_YUV420P]   = { MODEL_YUV,  { 1, 0, 255 },   .channels = { 1, 1, 1 }, .shift_x = 1, .shift_y = 1 },
    [GSIG_PIXELS_YUV422P]   = { MODEL_YUV,  { 1, 0, 255 },   .channels = { 1, 1, 1 }, .shift_x = 1 },
    [GSIG_PIXELS_YUV444P]   = { MODEL_YUV,  { 1, 0, 255 },   .channels = { 1, 1, 1 } },
    [GSIG_PIXELS_YUV420P10] = { MODEL_YUV,  { 2, 0, 1023 },  .channels = { 1, 1, 1 }, .shift_x = 1, .shift_y = 1 },
    [GSIG_PIXELS_YUV422P10] = { MODEL_YUV,  { 2, 0, 1023 },  .channels = { 1, 1, 1 }, .shift_x = 1 },
    [GSIG_PIXELS_YUV444P10] = { MODEL_YUV,  { 2, 0, 1023 },  .channels = { 1, 1, 1 } },
    [GSIG_PIXELS_RGB]       = { MODEL_RGB,  { 1, 0, 255 },   .channels = { 3 } },
    [GSIG_PIXELS_BGR]       = { MODEL_RGB,  { 1, 0, 255 },   .channels = { 3 }, .blue_first = true },
    [GSIG_PIXELS_RGBA]      = { MODEL_RGB,  { 1, 0, 255 },   .channels = { 4 } },
    [GSIG_PIXELS_BGRA]      = { MODEL_RGB,  { 1, 0, 255 },   .channels = { 4 }, .blue_first = true },
};
/* clang-format on */

const char *gsig_pixels_name(gsig_pixels pixels)
{
    return (unsigned)pixels < COUNT(layouts) ? pixels_names[pixels] : NULL;
}

const char *gsig_matrix_name(gsig_matrix matrix)
{
    static const char *const others[] = { "bt2020c",          "smpte2085", "chroma-derived-nc",
                                          "chroma-derived-c", "ictcp",     "unknown" };
    return (unsigned)matrix < GSIG_MATRIX_BT2020_CL ? matrix_names[matrix]
           : (unsigned)matrix <= GSIG_MATRIX_OTHER  ? others[matrix - GSIG_MATRIX_BT2020_CL]
                                                    : NULL;
}

pixel_offset chroma_offset(const gsig_format *format)
{
    const pixel_layout *layout = &layouts[format->pixels];
    for (int y = 0; y < 3; y++)
        for (int x = 0; x < 3; x++)
            if (sitings[y][x] == format->siting)
                return (pixel_offset){ 0.5 * x * layout->shift_x, 0.5 * y * layout->shift_y };
    return (pixel_offset){ 0 };
}

gsig_siting siting_at(pixel_offset offset)
{
    return sitings[clamp_index((int)lround(2 * offset.y), 3)][clamp_index((int)lround(2 * offset.x), 3)];
}

const pixel_layout *pixel_layout_of(gsig_pixels pixels)
{
    return &layouts[pixels];
}

level_range luma_range(const gsig_format *format)
{
    const int peak = layouts[format->pixels].depth.peak, unit = (peak + 1) / 256;
    return format->range == GSIG_RANGE_FULL ? (level_range){ 0, peak } : (level_range){ 16 * unit, 219 * unit };
}

level_range chroma_range(const gsig_format *format)
{
    const int peak = layouts[format->pixels].depth.peak, unit = (peak + 1) / 256;
    const int limited = format->matrix == GSIG_MATRIX_YCGCO ? 219 : 224; /* H.273 scales YCgCo as it does RGB */
    return (level_range){ 128 * unit, format->range == GSIG_RANGE_FULL ? peak : limited * unit };
}

static bool is_size(int width, int height)
{
    return MIN(width, height) >= 1 && MAX(width, height) <= GSIG_MAX_IMAGE_SIDE;
}

gsig_status image_format_settle(gsig_format *f)
{
    if (!gsig_pixels_name(f->pixels) || (unsigned)f->range > GSIG_RANGE_FULL || !gsig_matrix_name(f->matrix))
        return FAIL(GSIG_ERROR_INVALID, "format: unknown pixels (%d), range (%d) or matrix (%d)", f->pixels, f->range,
                    f->matrix);
    if ((unsigned)f->siting > GSIG_SITING_BOTTOM_RIGHT || (unsigned)f->scan > GSIG_SCAN_BOTTOM_FIRST ||
        (unsigned)f->alpha > GSIG_ALPHA_IGNORED)
        return FAIL(GSIG_ERROR_INVALID, "format: unknown siting (%d), scan (%d) or alpha (%d)", f->siting, f->scan,
                    f->alpha);
    if (!is_size(f->width, f->height))
        return FAIL(GSIG_ERROR_INVALID, "an image cannot be %dx%d; each side is 1 to %d", f->width, f->height,
                    GSIG_MAX_IMAGE_SIDE);
    if (!(f->pixel_aspect > 0) || !isfinite(f->pixel_aspect))
        return FAIL(GSIG_ERROR_INVALID, "format: the pixel aspect must be above 0, not %g", f->pixel_aspect);
    const pixel_layout *layout = &layouts[f->pixels];
    if (layout->model == MODEL_RGB && f->range == GSIG_RANGE_LIMITED)
        return FAIL(GSIG_ERROR_INVALID, "%s has only the full range", pixels_names[f->pixels]);
    if (!f->range)
        f->range = layout->model == MODEL_YUV ? GSIG_RANGE_LIMITED : GSIG_RANGE_FULL;
    if (!f->matrix)
        f->matrix = f->height <= 576 ? GSIG_MATRIX_BT601 : GSIG_MATRIX_BT709;
    if (!f->siting)
        f->siting = GSIG_SITING_CENTER;
    f->layout = GSIG_INTERLEAVED;
    f->channels = 1;
    f->bins = 1;
    return GSIG_OK;
}

kernel_plane image_plane(const gsig_image *image, int plane)
{
    const pixel_layout *layout = &layouts[image->pixels];
    return (kernel_plane){ image->planes[plane], (int)image->strides[plane],
                           subsampled(image->width, plane, layout->shift_x),
                           subsampled(image->height, plane, layout->shift_y), layout->channels[plane] };
}

bool gsig_image_plane_size(const gsig_image *image, int plane, int64_t *row_size, int *rows)
{
    if (!gsig_pixels_name(image->pixels) || !is_size(image->width, image->height) || plane < 0 ||
        plane >= layout_planes(&layouts[image->pixels]))
        return false;
    const kernel_plane p = image_plane(image, plane);
    *row_size = (int64_t)plane_samples(&p) * layouts[image->pixels].depth.bytes;
    *rows = p.height;
    return true;
}

/* Lays out an image with no padding, and returns its size in bytes. */
static size_t pack(gsig_image *image, const gsig_format *format, char *data)
{
    size_t size = 0;
    *image = GSIG_IMAGE(.width = format->width, .height = format->height, .pixels = format->pixels);
    for (int i = 0, rows; i < IMAGE_PLANES && gsig_image_plane_size(image, i, &image->strides[i], &rows); i++) {
        image->planes[i] = data ? data + size : NULL;
        size += (size_t)(image->strides[i] * rows);
    }
    return size;
}

size_t image_size(const gsig_format *format)
{
    return pack(&(gsig_image){ 0 }, format, NULL);
}

gsig_image image_packed(const gsig_format *format, void *data)
{
    gsig_image image;
    pack(&image, format, data);
    return image;
}

static gsig_status check_filled(const gsig_image *image)
{
    return image && image->struct_size >= sizeof(*image)
               ? GSIG_OK
               : FAIL(GSIG_ERROR_INVALID, "an image is NULL, or was not filled from GSIG_IMAGE()");
}

gsig_status gsig_image_wrap(gsig_image *image, const gsig_format *given, void *data)
{
    gsig_format format;
    TRY(check_filled(image));
    TRY(format_import(&format, given));
    if (format.media != GSIG_MEDIA_IMAGES || !data)
        return FAIL(GSIG_ERROR_INVALID, "the format is not that of images, or the data is NULL");
    pack(image, &format, data);
    return GSIG_OK;
}

gsig_status image_import(gsig_image *image, const gsig_image *from, const gsig_format *format, const char *role)
{
    TRY(check_filled(from));
    *image = GSIG_IMAGE();
    TRY(params_import(image, from, "gsig_image"));
    if (image->width != format->width || image->height != format->height || image->pixels != format->pixels)
        return FAIL(GSIG_ERROR_INVALID, "the %s is %dx%d %s, not %dx%d %s", role, image->width, image->height,
                    gsig_pixels_name(image->pixels) ? pixels_names[image->pixels] : "of unknown pixels", format->width,
                    format->height, pixels_names[format->pixels]);
    int64_t row_size;
    for (int i = 0, rows; i < IMAGE_PLANES && gsig_image_plane_size(image, i, &row_size, &rows); i++) {
        const int64_t stride = image->strides[i];
        if (!image->planes[i] ||
            ((uintptr_t)image->planes[i] | (uint64_t)stride) % (unsigned)layouts[image->pixels].depth.bytes)
            return FAIL(GSIG_ERROR_INVALID, "plane %d of the %s is NULL, or not aligned for its samples", i, role);
        if (stride < -INT32_MAX || stride > INT32_MAX || llabs(stride) < row_size)
            return FAIL(GSIG_ERROR_INVALID,
                        "plane %d of the %s has rows of %" PRId64 " bytes, and a stride of %" PRId64, i, role, row_size,
                        stride);
    }
    return GSIG_OK;
}

/* The memory of a plane. Past the last plane, the extent has no rows. */
static extent extent_of(const gsig_image *image, int plane)
{
    int64_t row_size = 0;
    int rows = 0;
    gsig_image_plane_size(image, plane, &row_size, &rows);
    const int64_t stride = rows ? image->strides[plane] : 0;
    return (extent){ (uintptr_t)image->planes[plane] + (uintptr_t)(MIN(stride, 0) * (rows - 1)), (size_t)row_size,
                     (size_t)llabs(stride), rows };
}

bool images_overlap(const gsig_image *a, const gsig_image *b)
{
    for (int i = 0; i < IMAGE_PLANES * IMAGE_PLANES; i++)
        if (extents_overlap(extent_of(a, i / IMAGE_PLANES), extent_of(b, i % IMAGE_PLANES)))
            return true;
    return false;
}
