/* NVDEC decoding, into GPU memory. One thread at a time. */
#ifndef IO_FFMPEG_MODULE_DECODE_NVDEC_H
#define IO_FFMPEG_MODULE_DECODE_NVDEC_H

#include "io/ffmpeg/module/pixels.h"

typedef struct nvdec {
    const char *name; /* the input's name */
    gsig_context *ctx;
    struct kernel_queue *stream; /* on which pictures are finished */
    gsig_status status;          /* the status of a callback, which cannot return it */
} nvdec;

/* Finds FFmpeg's decoder for this codec that can use NVDEC. */
gsig_status nvdec_find(const char *name, enum AVCodecID id, const AVCodec **codec);

/* Sets up a codec that is yet to be opened. Zero-initialise `n`, and close it after the codec and its frames. */
gsig_status nvdec_open(nvdec *n, const char *name, gsig_context *ctx, int held, AVCodecContext *codec);
void nvdec_close(nvdec *n);

/* Fails if the codec's `error` is NVDEC's fault and not the input's. */
gsig_status nvdec_check(const nvdec *n, int error);

/* Waits until a frame is complete. Gives its planes, and the format that software would have decoded it to. */
gsig_status nvdec_receive(nvdec *n, const AVFrame *frame, gsig_image *image, enum AVPixelFormat *software);

#endif
