/* FFmpeg is given the primary context, which gpusig runs in, and a stream. FFmpeg cannot be asked to retain that
 * context itself, since it refuses a context that is active with flags other than its own. */
#include "io/ffmpeg/module/decode/nvdec.h"

#include "core/context.h"

#include <libavutil/hwcontext.h>

#include <dlfcn.h>

/* The only CUDA declarations that FFmpeg's header needs. */
#define CUDA_VERSION 13000
typedef struct CUctx_st *CUcontext;
typedef struct CUstream_st *CUstream;
#include <libavutil/hwcontext_cuda.h>

#define ADVICE "; use `decoder=software`"

static bool offers_cuda(const AVCodec *codec)
{
    const AVCodecHWConfig *config;
    for (int i = 0; (config = avcodec_get_hw_config(codec, i)); i++)
        if (config->device_type == AV_HWDEVICE_TYPE_CUDA && config->methods & AV_CODEC_HW_CONFIG_METHOD_HW_DEVICE_CTX)
            return true;
    return false;
}

/* The decoders called NAME_cuvid are skipped: they parse the stream themselves, and lose its tags. */
gsig_status nvdec_find(const char *name, enum AVCodecID id, const AVCodec **codec)
{
    for (void *place = NULL; (*codec = av_codec_iterate(&place));)
        if ((*codec)->id == id && av_codec_is_decoder(*codec) && !(*codec)->wrapper_name && offers_cuda(*codec))
            return GSIG_OK;
    return HOST_FAIL(GSIG_ERROR_UNSUPPORTED, "%s: this FFmpeg cannot decode %s with NVDEC" ADVICE, name,
                     avcodec_get_name(id));
}

/* NVDEC decodes more pixel formats than these, but gives them back with other chroma or in formats that gpusig
 * lacks. */
static bool comes_back_whole(const AVCodecContext *codec)
{
    const enum AVPixelFormat format = codec->sw_pix_fmt;
    return format == AV_PIX_FMT_YUV420P || format == AV_PIX_FMT_YUVJ420P || format == AV_PIX_FMT_YUV420P10 ||
           (format == AV_PIX_FMT_YUV444P && codec->codec_id == AV_CODEC_ID_HEVC);
}

/* If the card refuses, FFmpeg asks again without CUDA. */
static enum AVPixelFormat choose_format(AVCodecContext *codec, const enum AVPixelFormat *offered)
{
    nvdec *n = codec->opaque;
    while (*offered != AV_PIX_FMT_NONE && *offered != AV_PIX_FMT_CUDA)
        offered++;
    const char *why = !comes_back_whole(codec) ? "that pixel format is not supported"
                      : (codec->coded_width | codec->coded_height) & 1
                          ? "it would lose the last row or column of an odd size"
                      : *offered != AV_PIX_FMT_CUDA ? "the card or its driver refuses that profile or size"
                                                    : NULL;
    if (!why)
        return AV_PIX_FMT_CUDA;
    const char *profile = avcodec_profile_name(codec->codec_id, codec->profile);
    const char *pixels = av_get_pix_fmt_name(codec->sw_pix_fmt);
    n->status = HOST_FAIL(GSIG_ERROR_UNSUPPORTED, "%s: NVDEC on %s cannot decode %s (%s, %s, %dx%d): %s" ADVICE,
                          n->name, n->ctx->device->name, codec->codec->name, profile ? profile : "no profile",
                          pixels ? pixels : "no format", codec->width, codec->height, why);
    return AV_PIX_FMT_NONE;
}

/* Loads libnvcuvid, which is never unloaded. */
static gsig_status load_video_library(void)
{
    if (!dlopen("libnvcuvid.so.1", RTLD_LAZY | RTLD_LOCAL))
        return HOST_FAIL(GSIG_ERROR_UNSUPPORTED, "NVDEC needs the driver's video library: %s" ADVICE, dlerror());
    return GSIG_OK;
}

static gsig_status share_device(const nvdec *n, AVBufferRef **device)
{
    *device = av_hwdevice_ctx_alloc(AV_HWDEVICE_TYPE_CUDA);
    if (!*device)
        return HOST_FAIL(GSIG_ERROR_UNSUPPORTED, "this FFmpeg was built without CUDA" ADVICE);
    AVCUDADeviceContext *cuda = ((AVHWDeviceContext *)(*device)->data)->hwctx;
    TRY(load_video_library());
    cuda->cuda_ctx = n->stream->context;
    cuda->stream = n->stream->stream;
    const int error = av_hwdevice_ctx_init(*device);
    return error < 0 ? HOST_FAIL(GSIG_ERROR_DEVICE, "FFmpeg cannot use the CUDA driver (%s)", av_err2str(error))
                     : GSIG_OK;
}

gsig_status nvdec_open(nvdec *n, const char *name, gsig_context *ctx, int held, AVCodecContext *codec)
{
    if (ctx->device->kind != GSIG_DEVICE_GPU)
        return HOST_FAIL(GSIG_ERROR_INVALID, "NVDEC needs a GPU, and the device is the CPU");
    n->name = name;
    n->ctx = ctx;
    TRY(ctx->backend->stream_create(ctx->device->index, ctx->device->processors, &n->stream));

    codec->opaque = n;
    codec->get_format = choose_format;
    codec->thread_count = 1; /* each thread would take a surface, of which there are at most 32 */
    codec->extra_hw_frames = held;
    return share_device(n, &codec->hw_device_ctx);
}

void nvdec_close(nvdec *n)
{
    if (n->stream)
        n->ctx->backend->stream_destroy(n->stream);
}

gsig_status nvdec_check(const nvdec *n, int error)
{
    TRY(n->status);
    if (error == AVERROR_EXTERNAL || error == AVERROR(ENOMEM))
        return HOST_FAIL(GSIG_ERROR_DEVICE, "%s: NVDEC %s; GPUSIG_FFMPEG_LOG=1 shows more", n->name,
                         error == AVERROR_EXTERNAL ? "failed in the driver" : "ran out of surfaces or memory");
    return GSIG_OK;
}

/* FFmpeg leaves the top and the left of a picture on a device for its caller to crop. */
static void crop(gsig_image *image, const AVFrame *frame, const AVPixFmtDescriptor *layout)
{
    image->width -= (int)frame->crop_left;
    image->height -= (int)frame->crop_top;
    for (int i = 0; i < GSIG_MAX_PLANES && image->planes[i]; i++) {
        const size_t x = frame->crop_left >> (i ? layout->log2_chroma_w : 0);
        const size_t y = frame->crop_top >> (i ? layout->log2_chroma_h : 0);
        image->planes[i] = frame->data[i] + y * (size_t)frame->linesize[i] + x * (size_t)layout->comp[i].step;
    }
}

gsig_status nvdec_receive(nvdec *n, const AVFrame *frame, gsig_image *image, enum AVPixelFormat *software)
{
    if (frame->format != AV_PIX_FMT_CUDA || !frame->hw_frames_ctx)
        return HOST_FAIL(GSIG_ERROR_UNSUPPORTED, "%s: FFmpeg does not send %s to NVDEC" ADVICE, n->name,
                         av_get_pix_fmt_name(frame->format));
    const enum AVPixelFormat format = ((const AVHWFramesContext *)frame->hw_frames_ctx->data)->sw_format;
    const pixel_kind *kind = pixels_find(format);
    if (!kind)
        return HOST_FAIL(GSIG_ERROR_UNSUPPORTED, "%s: NVDEC gives %s, which gpusig lacks" ADVICE, n->name,
                         av_get_pix_fmt_name(format));

    *software = format == AV_PIX_FMT_NV12   ? AV_PIX_FMT_YUV420P
                : format == AV_PIX_FMT_P010 ? AV_PIX_FMT_YUV420P10
                                            : format;
    *image = pixels_image(frame, kind->pixels);
    crop(image, frame, av_pix_fmt_desc_get(format));
    return n->ctx->backend->stream_sync(n->stream);
}
