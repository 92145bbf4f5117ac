/* Pictures from a video file or pipe, for a caller's own loop. Needs the FFmpeg module. */
#ifndef GPUSIG_VIDEO_SOURCE_H
#define GPUSIG_VIDEO_SOURCE_H

#include <gpusig/chain.h>
#include <gpusig/image.h>
#include <gpusig/transcode.h>

GSIG_BEGIN_DECLS

/* A video decoder. One thread at a time, except for gsig_video_source_interrupt(). Times are seconds from the first
 * picture. */
typedef struct gsig_video_source gsig_video_source;

typedef struct gsig_video_source_params {
    size_t struct_size;
    const char *path; /* always a file's name, never a URL or pattern; "-" is standard input */
    /* An index among all the input's streams, from 0; GSIG_AUTO is the stream that ffmpeg would choose. */
    int64_t stream;
    gsig_decoder decoder;
    bool optional; /* if no video is found in the input, give a NULL source rather than fail */
} gsig_video_source_params;

#define GSIG_VIDEO_SOURCE_DEFAULTS                                                                                     \
    .struct_size = sizeof(gsig_video_source_params), .path = NULL, .stream = GSIG_AUTO,                                \
    .decoder = GSIG_DECODER_SOFTWARE, .optional = false
#define GSIG_VIDEO_SOURCE_PARAMS(...) ((gsig_video_source_params){ GSIG_VIDEO_SOURCE_DEFAULTS, __VA_ARGS__ })

/* HDR10's static metadata. A value that the file does not state is 0. */
typedef struct gsig_hdr {
    double primaries[3][2], white[2];    /* the mastering display's red, green, blue and white, as CIE 1931 x and y */
    double min_luminance, max_luminance; /* of that display, in cd/m^2 */
    double max_cll, max_fall;            /* the brightest pixel and the brightest frame's mean, in cd/m^2 */
} gsig_hdr;

/* What the file's header states. gsig_video_source_start() adds any orientation and HDR metadata that only the first
 * picture has. */
typedef struct gsig_video_source_info {
    const gsig_format *format;
    double duration;                      /* seconds, or GSIG_UNKNOWN */
    int rate_numerator, rate_denominator; /* frames per second; a guess if the rate varies */
    int primaries, transfer;              /* as numbered by ITU-T H.273, where 2 is unspecified */
    int rotation;                         /* to show a picture, turn it clockwise by 0, 90, 180 or 270 degrees, */
    bool mirrored;                        /* and then swap left and right */
    bool seekable;
    gsig_hdr hdr;
} gsig_video_source_info;

typedef struct gsig_picture {
    /* For gsig_video_create(). It may differ from the header's format, and from the previous picture's. */
    const gsig_format *format;
    const gsig_image *image; /* not to be written; in pinned memory where it can be, or with NVDEC in the GPU's */
    double time, duration;   /* seconds; a picture lasts until the next picture */
    bool interlaced;
    bool padded; /* the format's alpha byte is only padding */

    /* Stages to put before a chain so that the chain sees the picture as it is shown, upright and with no padding: as
     * text with a comma after each stage, or ""; and parsed, for gsig_parsed_chain_extend(). */
    const char *upright;
    const gsig_parsed_chain *upright_chain;
} gsig_picture;

/* Reads the header, with no device. */
GSIG_API gsig_status gsig_video_source_open(const gsig_video_source_params *params, gsig_video_source **source);

/* Opens the decoder and decodes the first picture, once, before any read or seek. `ctx` must outlive the source. */
GSIG_API gsig_status gsig_video_source_start(gsig_video_source *source, gsig_context *ctx);
GSIG_API void gsig_video_source_close(gsig_video_source *source);

GSIG_API const gsig_video_source_info *gsig_video_source_describe(const gsig_video_source *source);

/* Gives the next picture, which is valid until the next read or seek; NULL at the end. A failure to read or seek is
 * final. */
GSIG_API gsig_status gsig_video_source_read(gsig_video_source *source, const gsig_picture **picture);

/* Makes the picture that shows at `time` the next to be read; past the end there is none. A pipe only goes forward. */
GSIG_API gsig_status gsig_video_source_seek(gsig_video_source *source, double time);

/* From any thread: a read or seek that is under way, and every later read or seek, fails with GSIG_ERROR_CANCELLED. */
GSIG_API void gsig_video_source_interrupt(gsig_video_source *source);

/* The warning at `index`, from 0: a problem in the input so far that did not stop the reading. NULL past the last. */
GSIG_API const char *gsig_video_source_warning(gsig_video_source *source, int index);

GSIG_END_DECLS

#endif
