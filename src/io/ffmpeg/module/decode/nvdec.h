/* Decoding on the GPU, into its memory. One thread at a time. */
#ifndef IO_FFMPEG_MODULE_DECODE_NVDEC_H
#define IO_FFMPEG_MODULE_DECODE_NVDEC_H

#include "io/ffmpeg/module/pixels.h"

typedef struct nvdec {
    const char *name; /* of the input */
    gsig_context *ctx;
    struct kernel_queue *stream; /* on which pictures are finished */
    gsig_status status;          /* a callback cannot return it */
} nvdec;

/* FFmpeg's decoder of this encoding that can use NVDEC. */
gsig_status nvdec_find(const char *name, enum AVCodecID id, const AVCodec **codec);

/* Sets up a codec that is yet to be opened. `n` starts zeroed, and is to be closed after the codec and its frames. */
gsig_status nvdec_open(nvdec *n, const char *name, gsig_context *ctx, int held, AVCodecContext *codec);
void nvdec_close(nvdec *n);

/* Fails if this result of the codec is NVDEC's fault and not the input's. */
gsig_status nvdec_check(const nvdec *n, int error);

/* Waits until a frame is complete. Gives its planes, and the format that software would have decoded it to. */
gsig_status nvdec_receive(nvdec *n, const AVFrame *frame, gsig_image *image, enum AVPixelFormat *software);

#endif
