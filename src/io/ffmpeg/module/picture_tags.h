/* Picture properties that a container has no field for are kept in tags of the video stream, for gpusig to read back.
 * WebM needs the field order; NUT needs the field order, the colour description and HDR10's metadata. */
#ifndef IO_FFMPEG_MODULE_PICTURE_TAGS_H
#define IO_FFMPEG_MODULE_PICTURE_TAGS_H

#include "io/ffmpeg/module/module.h"

#define PICTURE_TAG_PREFIX "gpusig_"

gsig_status picture_tags_write(const AVFormatContext *file, AVStream *stream, const gsig_hdr *hdr);

/* Fills in `hdr`, and what the stream's parameters leave unspecified. */
void picture_tags_read(const AVFormatContext *file, AVStream *stream, gsig_hdr *hdr);

#endif
