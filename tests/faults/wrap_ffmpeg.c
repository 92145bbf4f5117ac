/* FFmpeg's calls that allocate, for the module. */
#include "fault.h"

#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>

/* clang-format off */
WRAP(av_malloc, FAULT_MEMORY, NULL, void *, (size_t size), size)
WRAP(av_mallocz, FAULT_MEMORY, NULL, void *, (size_t size), size)
WRAP(av_calloc, FAULT_MEMORY, NULL, void *, (size_t n, size_t size), n, size)
WRAP(av_malloc_array, FAULT_MEMORY, NULL, void *, (size_t n, size_t size), n, size)
WRAP(av_frame_alloc, FAULT_MEMORY, NULL, AVFrame *, (void))
WRAP(av_packet_alloc, FAULT_MEMORY, NULL, AVPacket *, (void))
WRAP(avcodec_alloc_context3, FAULT_MEMORY, NULL, AVCodecContext *, (const AVCodec *codec), codec)
WRAP(avcodec_parameters_alloc, FAULT_MEMORY, NULL, AVCodecParameters *, (void))
WRAP(avformat_alloc_context, FAULT_MEMORY, NULL, AVFormatContext *, (void))
/* clang-format on */
