/* Reads NumPy's .npy, as (frames,), (frames, channels) or, if the params say so, (channels, frames).
 * Integers are values, not PCM, and become floating point. */
#include "io/numpy/npy_read.h"

#include "io/formats.h"
#include "io/numpy/npy_header.h"
#include "io/source/source.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* If channels are stored one after another, each takes a read of its own, so a tile has many frames even where they are
 * wide. */
#define FEW_CHANNELS  8 /* a row of at most this many values is a frame, being too short for a signal */
#define TILE_FRAMES   8192
#define MAX_TILE_SIZE (16 << 20)

static gsig_status set_type(reader *r, const char *descr)
{
    npy_reader *n = r->state;
    if (!element_from_descr(descr, &n->type))
        return FAIL(GSIG_ERROR_UNSUPPORTED, "%s: cannot read elements of type '%s'; save it as float32 or float64",
                    r->input.name, descr);
    r->format.dtype = element_dtype(n->type);
    element_name(n->type, r->encoding, sizeof(r->encoding));
    if (n->type.width > 8)
        return reader_decide(r, "long double", "this machine's, rounded to float64",
                             "the file does not say which processor's long double it holds");
    return GSIG_OK;
}

static gsig_status set_shape(reader *r, const npy_header *h)
{
    npy_reader *n = r->state;
    const char *name = r->input.name;
    if (h->ndim < 1 || h->ndim > 2)
        return FAIL(GSIG_ERROR_UNSUPPORTED, "%s: it has %d axes; a signal is (frames,) or (frames, channels)", name,
                    h->ndim);
    if (h->ndim == 2 && r->params.time_axis == GSIG_AUTO && h->shape[0] && h->shape[0] < h->shape[1] &&
        h->shape[1] > FEW_CHANNELS)
        return FAIL(GSIG_ERROR_INVALID,
                    "%s: its shape is (%" PRId64 ", %" PRId64
                    "), which would be more channels than frames; give `time_axis=1` if each row is a signal, or "
                    "`time_axis=0` if each column is",
                    name, h->shape[0], h->shape[1]);
    n->channels_first = h->ndim == 2 && r->params.time_axis == 1;
    const int64_t frames = h->shape[n->channels_first], channels = h->ndim == 2 ? h->shape[!n->channels_first] : 1;
    if (channels < 1 || channels > GSIG_MAX_CHANNELS)
        return FAIL(GSIG_ERROR_UNSUPPORTED, "%s: %" PRId64 " channels; the range is 1 to %d", name, channels,
                    GSIG_MAX_CHANNELS);
    n->frame_size = channels * element_size(n->type);
    if (frames > INT64_MAX / 2 / n->frame_size)
        return FAIL(GSIG_ERROR_DATA, "%s: damaged NPY: the header gives %" PRId64 " frames", name, frames);
    r->flat = h->ndim == 1;
    r->format.channels = (int)channels;
    r->format.length = r->promised = n->declared = frames;
    return GSIG_OK;
}

static void check_remainder(reader *r, int64_t size)
{
    const npy_reader *n = r->state;
    const int64_t extra = size - n->begin - n->declared * n->frame_size;
    if (extra > 0)
        reader_warn(r, "%" PRId64 " bytes follow the array, and were not read", extra);
}

/* A frame counts only if every channel has it. */
static gsig_status measure_file(reader *r, bool planar)
{
    const npy_reader *n = r->state;
    const int64_t elements = (r->input.size - n->begin) / element_size(n->type), channels = r->format.channels;
    const int64_t there = planar ? elements - (channels - 1) * n->declared : elements / channels;
    if (planar && there <= 0)
        return FAIL(GSIG_ERROR_DATA, "%s: truncated: it is stored channel by channel, and whole channels are missing",
                    r->input.name);
    if (there < n->declared)
        reader_warn_truncated(r, n->declared, there);
    check_remainder(r, r->input.size);
    r->format.length = MIN(there, n->declared);
    r->length_exact = r->uncompressed = true;
    return GSIG_OK;
}

static gsig_status open_planar(reader *r)
{
    npy_reader *n = r->state;
    TRY(input_spool(&r->input));
    TRY(measure_file(r, true));
    const int64_t frame_size = (int64_t)gsig_format_frame_size(&r->format);
    n->tile_capacity = MIN(MIN(TILE_FRAMES, r->format.length), MAX_TILE_SIZE / frame_size);
    n->tile = malloc((size_t)(n->tile_capacity * frame_size));
    return n->tile ? GSIG_OK : fail_memory();
}

probe_score npy_probe(probe_data *p)
{
    return memcmp(p->head, NPY_MAGIC, strlen(NPY_MAGIC)) ? PROBE_NO : PROBE_SIGNATURE;
}

gsig_status npy_open(reader *r)
{
    npy_reader *n = r->state;
    npy_header header;
    TRY(npy_read_input_header(&r->input, &header));
    TRY(set_type(r, header.descr));
    TRY(set_shape(r, &header));
    snprintf(r->container, sizeof(r->container), "NPY");
    r->format.rate = GSIG_UNKNOWN;
    r->extension = "npy";
    r->measured = true;
    n->begin = r->input.position;
    if (header.fortran_order != n->channels_first && r->format.channels > 1 && n->declared > 1)
        return open_planar(r);
    return input_is_pipe(&r->input) ? GSIG_OK : measure_file(r, false);
}

static gsig_status load_tile(reader *r)
{
    npy_reader *n = r->state;
    const int64_t size = element_size(n->type), decoded_size = (int64_t)gsig_dtype_size(r->format.dtype);
    n->tile_begin = n->position;
    n->tile_end = MIN(n->position + n->tile_capacity, r->format.length);
    const int64_t wanted = n->tile_end - n->tile_begin;
    for (int64_t c = 0; c < r->format.channels; c++) {
        int64_t bytes;
        r->input.position = n->begin + (c * n->declared + n->position) * size;
        TRY(element_read(&r->input, n->type, n->tile + c * n->tile_capacity * decoded_size, wanted, &bytes));
        if (bytes < wanted * size)
            return fail_changed(r->input.name);
    }
    return GSIG_OK;
}

/* Copies of a constant size compile to plain moves. */
static inline void interleave(char *to, const char *from, int64_t frames, int channels, int64_t pitch, int64_t size)
{
    for (int64_t i = 0; i < frames; i++)
        for (int c = 0; c < channels; c++, to += size)
            memcpy(to, from + (c * pitch + i) * size, (size_t)size);
}

static gsig_status read_planar(reader *r, void *data, int64_t frames, int64_t *got)
{
    const npy_reader *n = r->state;
    if (n->position < n->tile_begin || n->position >= n->tile_end)
        TRY(load_tile(r));
    *got = MIN(frames, n->tile_end - n->position);
    const int64_t size = (int64_t)gsig_dtype_size(r->format.dtype);
    const char *from = n->tile + (n->position - n->tile_begin) * size;
    if (size == 4)
        interleave(data, from, *got, r->format.channels, n->tile_capacity, 4);
    else if (size == 8)
        interleave(data, from, *got, r->format.channels, n->tile_capacity, 8);
    else
        interleave(data, from, *got, r->format.channels, n->tile_capacity, 16);
    return GSIG_OK;
}

static gsig_status read_interleaved(reader *r, void *data, int64_t frames, int64_t *got)
{
    const npy_reader *n = r->state;
    int64_t bytes;
    r->input.position = n->begin + n->position * n->frame_size;
    TRY(element_read(&r->input, n->type, data, frames * r->format.channels, &bytes));
    *got = bytes / n->frame_size;
    if (*got < frames && input_is_pipe(&r->input))
        r->format.length = n->position + *got;
    return GSIG_OK;
}

gsig_status npy_read(reader *r, void *data, int64_t frames, int64_t *got)
{
    npy_reader *n = r->state;
    frames = MIN(frames, r->format.length - n->position);
    *got = 0;
    if (frames) {
        TRY((n->tile ? read_planar : read_interleaved)(r, data, frames, got));
        n->position += *got;
    } else if (input_is_pipe(&r->input)) {
        TRY(input_drain(&r->input)); /* so that the pipe's writer can finish */
        check_remainder(r, r->input.position);
    }
    return GSIG_OK;
}

gsig_status npy_seek(reader *r, int64_t frame, int64_t *position)
{
    if (!input_is_pipe(&r->input))
        *position = ((npy_reader *)r->state)->position = frame;
    return GSIG_OK;
}

bool npy_is_channels_first(gsig_source *source)
{
    const reader *r = source_reader(source, &reader_npy);
    r = r ? r : source_reader(source, &reader_npz);
    return r && ((const npy_reader *)r->state)->channels_first;
}

void npy_close(reader *r)
{
    free(((npy_reader *)r->state)->tile);
}

const reader_class reader_npy = {
    .name = "gpusig",
    .state_size = sizeof(npy_reader),
    .many_channels = true,
    .holds_markers = true,
    .open = npy_open,
    .read = npy_read,
    .seek = npy_seek,
    .close = npy_close,
};
