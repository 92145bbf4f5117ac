/* Conversion between GStreamer's raw caps and gpusig's formats. */
#ifndef GPUSIG_GST_FORMATS_H
#define GPUSIG_GST_FORMATS_H

#include <gpusig/image.h>
#include <gst/audio/audio.h>
#include <gst/video/video.h>

/* interlace-mode is left out, since a list of modes would leave a caps filter upstream unfixed. */
#define GPUSIG_VIDEO_CAPS                                                                                              \
    "video/x-raw, format = (string) { NV12, I420, YV12, P010_10LE, I420_10LE, Y42B, I422_10LE, Y444, Y444_10LE, "      \
    "RGBA, BGRA, RGBx, BGRx, RGB, BGR, GRAY8, GRAY16_LE }, width = (int) [ 1, 16384 ], height = (int) [ 1, 16384 ], "  \
    "framerate = " GST_VIDEO_FPS_RANGE

#define GPUSIG_AUDIO_CAPS GST_AUDIO_CAPS_MAKE("{ F32LE, F64LE, S32LE, S16LE }") ", layout = (string) interleaved"

/* As gst_video_info_from_caps(), but keeps the range and the chroma site even if the matrix is unknown, as in a phone's
 * H.264. */
gboolean gpusig_video_info(GstVideoInfo *info, const GstCaps *caps);

/* gst_audio_info_from_caps(), but over two channels with no mask, as wavparse gives for a plain WAV file, are
 * unpositioned and not an error. */
gboolean gpusig_audio_info(GstAudioInfo *info, const GstCaps *caps);

/* Both take caps within the templates above. If each buffer flags its own interlacing, the format is progressive. */
gsig_format gpusig_image_format(const GstVideoInfo *info);
gsig_format gpusig_sample_format(const GstAudioInfo *info);

GstVideoFormat gpusig_video_format(gsig_pixels pixels);

/* These return UNKNOWN for a value that GStreamer has no name for. */
GstVideoColorMatrix gpusig_video_matrix(gsig_matrix matrix);
GstVideoChromaSite gpusig_chroma_site(gsig_siting siting);

gsig_scan gpusig_buffer_scan(const GstVideoInfo *info, const GstBuffer *buffer);
void gpusig_flag_scan(GstBuffer *buffer, gsig_scan scan);

/* Updates the caps structure `s`, which describes `info`, wherever `to` differs from `info`. */
void gpusig_describe_change(GstStructure *s, const GstVideoInfo *info, const gsig_format *to);

gsig_image gpusig_frame_image(const GstVideoFrame *frame);

#endif
