/* Between GStreamer's raw caps and gpusig's formats. */
#ifndef GPUSIG_GST_FORMATS_H
#define GPUSIG_GST_FORMATS_H

#include <gpusig/image.h>
#include <gst/audio/audio.h>
#include <gst/video/video.h>

/* With no interlace-mode: a list of them would leave a caps filter upstream unfixed. */
#define GPUSIG_VIDEO_CAPS                                                                                              \
    "video/x-raw, format = (string) { NV12, I420, YV12, P010_10LE, I420_10LE, Y42B, I422_10LE, Y444, Y444_10LE, "      \
    "RGBA, BGRA, RGBx, BGRx, RGB, BGR, GRAY8, GRAY16_LE }, width = (int) [ 1, 16384 ], height = (int) [ 1, 16384 ], "  \
    "framerate = " GST_VIDEO_FPS_RANGE

#define GPUSIG_AUDIO_CAPS GST_AUDIO_CAPS_MAKE("{ F32LE, F64LE, S32LE, S16LE }") ", layout = (string) interleaved"

/* gst_video_info_from_caps(), but a range and a chroma site are believed even where the matrix is unknown, as from a
 * phone's H.264. */
gboolean gpusig_video_info(GstVideoInfo *info, const GstCaps *caps);

/* Both are for caps within the above. Where each buffer says whether it is interlaced, the format is progressive. */
gsig_format gpusig_image_format(const GstVideoInfo *info);
gsig_format gpusig_sample_format(const GstAudioInfo *info);

GstVideoFormat gpusig_video_format(gsig_pixels pixels);

/* Each is UNKNOWN if GStreamer has no name for it. */
GstVideoColorMatrix gpusig_video_matrix(gsig_matrix matrix);
GstVideoChromaSite gpusig_chroma_site(gsig_siting siting);

gsig_scan gpusig_buffer_scan(const GstVideoInfo *info, const GstBuffer *buffer);
void gpusig_flag_scan(GstBuffer *buffer, gsig_scan scan);

/* Changes the fields of `s`, which describes `info`, in which `to` differs from that. */
void gpusig_describe_change(GstStructure *s, const GstVideoInfo *info, const gsig_format *to);

gsig_image gpusig_frame_image(const GstVideoFrame *frame);

#endif
