/* HDR10's static metadata, between FFmpeg's side data, gsig_hdr, and the SEI messages of H.264 and HEVC. */
#ifndef IO_FFMPEG_MODULE_HDR_H
#define IO_FFMPEG_MODULE_HDR_H

#include "io/ffmpeg/module/module.h"

/* Reads the HDR metadata of the stream, or else of its `first` frame, which may be NULL. Leaves the rest of `hdr` as it
 * is. */
void hdr_find(gsig_hdr *hdr, const AVStream *stream, const AVFrame *first);

/* Attaches the metadata to the stream, for the containers that can store it. */
gsig_status hdr_describe_stream(const gsig_hdr *hdr, AVStream *stream);

/* Adds the metadata to an encoder's packet if that is a key frame of H.264 or HEVC. Not every encoder can write it, and
 * a transport stream has no other place for it. */
gsig_status hdr_add_to_packet(const gsig_hdr *hdr, enum AVCodecID codec, AVPacket *packet);

#endif
