/* Reads frames that the caller holds in memory. There is nothing to open: the source is told the format. */
#include "io/reader.h"

#include <string.h>

static gsig_status memory_read(reader *r, void *data, int64_t frames, int64_t *got)
{
    const int64_t size = (int64_t)gsig_format_frame_size(&r->format);
    *got = MIN(frames, (r->input.size - r->input.position) / size);
    if (*got)
        memcpy(data, r->memory + r->input.position, (size_t)(*got * size));
    r->input.position += *got * size;
    return GSIG_OK;
}

static gsig_status memory_seek(reader *r, int64_t frame, int64_t *position)
{
    r->input.position = frame * (int64_t)gsig_format_frame_size(&r->format);
    *position = frame;
    return GSIG_OK;
}

const reader_class reader_memory = {
    .name = "gpusig", .many_channels = true, .read = memory_read, .seek = memory_seek
};
