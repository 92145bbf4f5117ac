/* Element types, and the formats and blocks that sources, operators and sinks exchange. */
#ifndef GPUSIG_FORMAT_H
#define GPUSIG_FORMAT_H

#include <gpusig/status.h>

GSIG_BEGIN_DECLS

#define GSIG_MAX_CHANNELS   1048576
#define GSIG_MAX_IMAGE_SIDE 16384 /* pixels */

/* As samples, integers are PCM: operators read them as value / 2^15 or value / 2^31.
 * A complex element is its real part, then its imaginary part. */
typedef enum gsig_dtype {
    GSIG_FLOAT32,
    GSIG_FLOAT64,
    GSIG_COMPLEX64,
    GSIG_COMPLEX128,
    GSIG_INT16,
    GSIG_INT32,

    /* For arrays alone: no operator, source or sink takes these. */
    GSIG_INT64,
    GSIG_BOOL, /* a byte, 0 or 1 */
    GSIG_INT8,
    GSIG_UINT8,
    GSIG_UINT16,
    GSIG_UINT32,
} gsig_dtype;

/* Bytes in an element, or 0 for an invalid type. */
GSIG_API size_t gsig_dtype_size(gsig_dtype dtype);

/* NumPy's name, such as "float32". */
GSIG_API const char *gsig_dtype_name(gsig_dtype dtype);

typedef enum gsig_media {
    GSIG_MEDIA_SAMPLES, /* a frame is one sample of each channel */
    GSIG_MEDIA_SPECTRA, /* a frame is `bins` values of each channel; always interleaved */
    GSIG_MEDIA_IMAGES,  /* a frame is a picture; in a block, its rows and planes follow each other with no padding */
} gsig_media;

typedef enum gsig_layout {
    GSIG_INTERLEAVED, /* (frames, channels) */
    GSIG_PLANAR,      /* (channels, frames) */
} gsig_layout;

/* Samples of over 8 bits are 16-bit words in the host's order. A subsampled plane's size is rounded up. */
typedef enum gsig_pixels {
    GSIG_PIXELS_GRAY8,
    GSIG_PIXELS_GRAY16,
    GSIG_PIXELS_NV12,    /* a plane of Y, and one of Cb Cr pairs at half the width and height */
    GSIG_PIXELS_P010,    /* as NV12, with 10 bits at the top of each word */
    GSIG_PIXELS_YUV420P, /* three planes; also known as I420 */
    GSIG_PIXELS_YUV422P,
    GSIG_PIXELS_YUV444P,
    GSIG_PIXELS_YUV420P10, /* 10 bits at the bottom of each word */
    GSIG_PIXELS_YUV422P10,
    GSIG_PIXELS_YUV444P10,
    GSIG_PIXELS_RGB, /* one plane, with a byte for each letter */
    GSIG_PIXELS_BGR,
    GSIG_PIXELS_RGBA,
    GSIG_PIXELS_BGRA,
} gsig_pixels;

/* The pixel format's name in a chain, such as "nv12"; NULL past the last. */
GSIG_API const char *gsig_pixels_name(gsig_pixels pixels);

typedef enum gsig_range {
    GSIG_RANGE_AUTO,    /* limited for YUV, else full */
    GSIG_RANGE_LIMITED, /* luma from 16 to 235 and chroma to 240, in 8 bits; never for RGB */
    GSIG_RANGE_FULL,
} gsig_range;

typedef enum gsig_matrix {
    GSIG_MATRIX_AUTO, /* BT.601 up to 576 rows, else BT.709 */
    GSIG_MATRIX_BT601,
    GSIG_MATRIX_BT709,
    GSIG_MATRIX_BT2020, /* non-constant luminance */
    GSIG_MATRIX_SMPTE240M,
    GSIG_MATRIX_FCC,
    GSIG_MATRIX_YCGCO,

    /* Operators pass the matrices below through, but the operator `format` cannot convert from them. */
    GSIG_MATRIX_BT2020_CL,
    GSIG_MATRIX_SMPTE2085,
    GSIG_MATRIX_CHROMA_NCL,
    GSIG_MATRIX_CHROMA_CL,
    GSIG_MATRIX_ICTCP,
    GSIG_MATRIX_OTHER,
} gsig_matrix;

/* The matrix's name, such as "bt709"; NULL past the last. */
GSIG_API const char *gsig_matrix_name(gsig_matrix matrix);

/* Where a subsampled chroma sample lies among the 2 x 2 or 2 x 1 pixels that it covers. */
typedef enum gsig_siting {
    GSIG_SITING_AUTO,     /* the centre */
    GSIG_SITING_LEFT,     /* MPEG-2, H.264 and most other video */
    GSIG_SITING_CENTER,   /* JPEG and MPEG-1 */
    GSIG_SITING_TOP_LEFT, /* BT.2020 */
    GSIG_SITING_TOP,
    GSIG_SITING_BOTTOM_LEFT,
    GSIG_SITING_BOTTOM,

    /* A rotated or mirrored picture can have the sitings below, but no file can state them. */
    GSIG_SITING_RIGHT,
    GSIG_SITING_TOP_RIGHT,
    GSIG_SITING_BOTTOM_RIGHT,
} gsig_siting;

/* In an interlaced frame the even rows (the top field) and the odd rows are of different times. */
typedef enum gsig_scan {
    GSIG_SCAN_PROGRESSIVE,
    GSIG_SCAN_TOP_FIRST,
    GSIG_SCAN_BOTTOM_FIRST,
} gsig_scan;

/* The meaning of the fourth byte of RGBA and BGRA. */
typedef enum gsig_alpha {
    GSIG_ALPHA_STRAIGHT, /* opacity, by which operators weight the colours that they mix */
    GSIG_ALPHA_IGNORED,  /* padding, or alpha that the colours are already multiplied by; it weights nothing */
} gsig_alpha;

/* Marks a gsig_format that has the fields after `tag`. A program built with a shorter gsig_format may copy a format
 * from the library, struct_size included. The memory after that copy lacks this value, and so is not mistaken for the
 * newer fields. */
#define GSIG_FORMAT_TAG 0x6773696766743032

typedef struct gsig_format {
    size_t struct_size;
    gsig_media media;
    gsig_dtype dtype;
    gsig_layout layout;
    int channels;
    double rate;    /* frames per second */
    int64_t bins;   /* 1 for samples */
    int64_t length; /* frames expected in the whole stream, or GSIG_UNKNOWN; only a hint */

    /* For images, in place of dtype, layout, channels and bins. An operator's formats have no AUTO. */
    double pixel_aspect; /* a pixel's width over its height */
    int width, height;
    gsig_pixels pixels;
    gsig_range range;
    gsig_matrix matrix;

    uint64_t tag;       /* GSIG_FORMAT_TAG; without it the fields below take their defaults */
    gsig_siting siting; /* with no subsampled chroma, the siting that the operator `format` would give it */
    gsig_scan scan;
    gsig_alpha alpha;
} gsig_format;

#define GSIG_FORMAT_DEFAULTS                                                                                           \
    .struct_size = sizeof(gsig_format), .media = GSIG_MEDIA_SAMPLES, .dtype = GSIG_FLOAT32,                            \
    .layout = GSIG_INTERLEAVED, .channels = 1, .rate = 1, .bins = 1, .length = GSIG_UNKNOWN, .pixel_aspect = 1,        \
    .tag = GSIG_FORMAT_TAG
#define GSIG_FORMAT(...)       ((gsig_format){ GSIG_FORMAT_DEFAULTS, __VA_ARGS__ })
#define GSIG_IMAGE_FORMAT(...) GSIG_FORMAT(.media = GSIG_MEDIA_IMAGES, __VA_ARGS__)

/* Bytes in one frame, all channels together. */
GSIG_API size_t gsig_format_frame_size(const gsig_format *format);

/* Whether a chain made for images of format `a` also works for format `b`. The rate, the length and the pixel aspect
 * are not compared, since no pixel depends on them. */
GSIG_API bool gsig_format_same_images(const gsig_format *a, const gsig_format *b);

/* Consecutive frames in the caller's memory: on the context's device for an operator, on the host for a source or
 * sink. A function that fills a block reads `data`, `capacity` and `pitch`, and sets `frames` and `time`. */
typedef struct gsig_block {
    size_t struct_size;
    void *data;
    int64_t frames;
    int64_t capacity; /* frames that fit */
    int64_t pitch;    /* planar only: elements from one channel to the next */
    double time;      /* of the first frame, in seconds */
} gsig_block;

#define GSIG_BLOCK_DEFAULTS .struct_size = sizeof(gsig_block)
#define GSIG_BLOCK(...)     ((gsig_block){ GSIG_BLOCK_DEFAULTS, __VA_ARGS__ })

GSIG_END_DECLS

#endif
