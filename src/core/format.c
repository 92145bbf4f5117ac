#include "core/format.h"
#include "core/image.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static const struct {
    const char *name;
    size_t size;
} dtypes[] = {
    [GSIG_FLOAT32] = { "float32", 4 },     [GSIG_FLOAT64] = { "float64", 8 },
    [GSIG_COMPLEX64] = { "complex64", 8 }, [GSIG_COMPLEX128] = { "complex128", 16 },
    [GSIG_INT16] = { "int16", 2 },         [GSIG_INT32] = { "int32", 4 },
    [GSIG_INT64] = { "int64", 8 },         [GSIG_BOOL] = { "bool", 1 },
    [GSIG_INT8] = { "int8", 1 },           [GSIG_UINT8] = { "uint8", 1 },
    [GSIG_UINT16] = { "uint16", 2 },       [GSIG_UINT32] = { "uint32", 4 },
};

size_t gsig_dtype_size(gsig_dtype dtype)
{
    return (unsigned)dtype < COUNT(dtypes) ? dtypes[dtype].size : 0;
}

const char *gsig_dtype_name(gsig_dtype dtype)
{
    return gsig_dtype_size(dtype) ? dtypes[dtype].name : "unknown";
}

size_t gsig_format_frame_size(const gsig_format *format)
{
    if (format->media == GSIG_MEDIA_IMAGES)
        return image_size(format);
    return gsig_dtype_size(format->dtype) * (size_t)format->channels * (size_t)format->bins;
}

gsig_status dtype_check_samples(gsig_dtype dtype)
{
    if (dtype_is_integer(dtype) && !dtype_is_pcm(dtype))
        return FAIL(GSIG_ERROR_INVALID, "samples are floating point, int16 or int32, not %s", gsig_dtype_name(dtype));
    return GSIG_OK;
}

/* Only images use the fields from `tag` on, which the caller's struct may lack whatever its struct_size. */
static gsig_status copy_format(gsig_format *format, const gsig_format *from)
{
    const size_t untagged = offsetof(gsig_format, tag);
    *format = GSIG_FORMAT();
    if (from->struct_size != sizeof(*from) || (from->media == GSIG_MEDIA_IMAGES && from->tag == GSIG_FORMAT_TAG))
        return params_import(format, from, "gsig_format");
    memcpy(format, from, untagged);
    return GSIG_OK;
}

bool gsig_format_same_images(const gsig_format *first, const gsig_format *second)
{
    gsig_format a, b;
    return !format_import(&a, first) && !format_import(&b, second) && a.width == b.width && a.height == b.height &&
           a.pixels == b.pixels && a.range == b.range && a.matrix == b.matrix && a.siting == b.siting &&
           a.scan == b.scan && a.alpha == b.alpha;
}

gsig_status format_import(gsig_format *format, const gsig_format *from)
{
    if (!from)
        return FAIL(GSIG_ERROR_INVALID, "the format is NULL");
    TRY(copy_format(format, from));

    if ((unsigned)format->media > GSIG_MEDIA_IMAGES || (unsigned)format->layout > GSIG_PLANAR ||
        !gsig_dtype_size(format->dtype))
        return FAIL(GSIG_ERROR_INVALID, "format: unknown media (%d), dtype (%d) or layout (%d)", format->media,
                    format->dtype, format->layout);
    TRY(dtype_check_samples(format->dtype));
    if (format->media == GSIG_MEDIA_IMAGES)
        TRY(image_format_settle(format));
    if (format->channels < 1 || format->channels > GSIG_MAX_CHANNELS)
        return FAIL(GSIG_ERROR_INVALID, "format: %d channels; the range is 1 to %d", format->channels,
                    GSIG_MAX_CHANNELS);
    if (!(format->rate > 0) || !isfinite(format->rate))
        return FAIL(GSIG_ERROR_INVALID, "format: the rate must be above 0, not %g", format->rate);
    if (format->bins < 1 || format->bins > (format->media == GSIG_MEDIA_SAMPLES ? 1 : INT32_MAX))
        return FAIL(GSIG_ERROR_INVALID, "format: a frame cannot have %" PRId64 " bins", format->bins);
    if (format->length < GSIG_UNKNOWN)
        return FAIL(GSIG_ERROR_INVALID, "format: the length is %" PRId64, format->length);
    return GSIG_OK;
}

static gsig_status block_check(const gsig_block *block, const gsig_format *format, bool full)
{
    if (!block || block->struct_size < sizeof(*block))
        return FAIL(GSIG_ERROR_INVALID, "a block is NULL, or was not filled from GSIG_BLOCK()");

    const int64_t frames = full ? block->frames : block->capacity;
    int64_t bytes;
    if (frames < 0 || __builtin_mul_overflow(frames, gsig_format_frame_size(format), &bytes))
        return FAIL(GSIG_ERROR_INVALID, "a block cannot have %" PRId64 " frames", frames);
    const bool images = format->media == GSIG_MEDIA_IMAGES;
    const size_t alignment = images ? (size_t)pixel_layout_of(format->pixels)->depth.bytes
                                    : gsig_dtype_size(format->dtype) >> dtype_is_complex(format->dtype);
    if (frames && (!block->data || ((uintptr_t)block->data & (alignment - 1))))
        return FAIL(GSIG_ERROR_INVALID, "a block's data is NULL, or not aligned for %s",
                    images ? pixels_names[format->pixels] : gsig_dtype_name(format->dtype));
    if (format_is_planar(format) && block->pitch < frames)
        return FAIL(GSIG_ERROR_INVALID, "a planar block of %" PRId64 " frames has a pitch of only %" PRId64, frames,
                    block->pitch);
    return GSIG_OK;
}

gsig_status block_check_full(const gsig_block *block, const gsig_format *format)
{
    return block_check(block, format, true);
}

gsig_status block_check_empty(const gsig_block *block, const gsig_format *format)
{
    return block_check(block, format, false);
}
