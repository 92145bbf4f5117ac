/* Conversions between FFmpeg's and gpusig's pixel formats and colour tags. */
#ifndef IO_FFMPEG_MODULE_PIXELS_H
#define IO_FFMPEG_MODULE_PIXELS_H

#include "io/ffmpeg/module/module.h"

#include <libavutil/pixdesc.h>

#define SD_ROWS 576 /* up to this height, an untagged picture is taken to be BT.601 */

typedef struct pixel_kind {
    enum AVPixelFormat av;
    gsig_pixels pixels;
    bool jpeg;   /* FFmpeg's old name for full range */
    bool padded; /* the alpha byte of `pixels` is only padding */
} pixel_kind;

/* NULL if gpusig lacks the pixel format. */
const pixel_kind *pixels_find(enum AVPixelFormat av);

/* Gives FFmpeg's old full-range (YUVJ) format only if `jpeg` is set and there is such a format. */
enum AVPixelFormat pixels_to_av(gsig_pixels pixels, bool jpeg);

/* Sets the pixels, range, matrix, siting and alpha with which a chain is to see a picture. */
void pixels_import(gsig_format *format, const pixel_kind *kind, enum AVColorRange range, enum AVColorSpace matrix,
                   enum AVChromaLocation siting);

/* The siting that a reader assumes where none is stated: JPEG's at full range, and otherwise MPEG-2's. */
gsig_siting pixels_usual_siting(const gsig_format *format);

/* Changes the tags of a picture that a chain has taken from `in` to `out`. Tags that still hold are left alone. */
void pixels_retag(AVFrame *frame, const gsig_format *in, const gsig_format *out);

/* Changes `format` to the nearest that an encoder takes, and says whether that loses much. False if there is none. */
bool pixels_suit(const AVCodec *codec, gsig_format *format, bool *lossy);

/* FFmpeg's format for the pixels that an encoder is given. Without `alpha`, a fourth byte is called padding if it can
 * be. */
enum AVPixelFormat pixels_for_encoder(const AVCodec *codec, gsig_pixels pixels, bool jpeg, bool alpha);

static inline const AVPixFmtDescriptor *pixels_layout(gsig_pixels pixels)
{
    return av_pix_fmt_desc_get(pixels_to_av(pixels, false));
}

gsig_image pixels_image(const AVFrame *frame, gsig_pixels pixels);

#endif
