/* Reads NumPy's .npy, as (frames,) or (frames, channels). Integers are values, not PCM, and become floating point. */
#include "pipeline/io/array/npy_header.h"
#include "pipeline/io/pcm.h"
#include "pipeline/io/reader.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* In Fortran order each channel takes a read of its own, so a tile has many frames even where they are wide. */
#define TILE_FRAMES   8192
#define MAX_TILE_SIZE (16 << 20)

typedef struct element_type {
    const char *code, *name;
    int size;
    gsig_dtype dtype; /* never narrower than the element */
} element_type;

static const element_type element_types[] = {
    { "f2", "float16", 2, GSIG_FLOAT32 },
    { "f4", "float32", 4, GSIG_FLOAT32 },
    { "f8", "float64", 8, GSIG_FLOAT64 },
    { "c8", "complex64", 8, GSIG_COMPLEX64 },
    { "c16", "complex128", 16, GSIG_COMPLEX128 },
    { "b1", "bool", 1, GSIG_FLOAT32 },
    { "i1", "int8", 1, GSIG_FLOAT32 },
    { "u1", "uint8", 1, GSIG_FLOAT32 },
    { "i2", "int16", 2, GSIG_FLOAT32 },
    { "u2", "uint16", 2, GSIG_FLOAT32 },
    { "i4", "int32", 4, GSIG_FLOAT64 },
    { "u4", "uint32", 4, GSIG_FLOAT64 },
    { "i8", "int64", 8, GSIG_FLOAT64 },
    { "u8", "uint64", 8, GSIG_FLOAT64 },
};

typedef struct npy_reader {
    const element_type *type;
    bool big_endian;
    int64_t declared;   /* frames */
    int64_t frame_size; /* as stored */
    int64_t begin;      /* of the elements in the input */
    int64_t position;   /* the next frame */

    char *tile; /* Fortran order only: (channels, tile_capacity), from frame tile_begin to tile_end */
    int64_t tile_capacity, tile_begin, tile_end;
} npy_reader;

static gsig_status set_type(reader *r, const char *descr)
{
    npy_reader *n = r->state;
    const char *code = descr + strspn(descr, "<>|=");
    for (int i = 0; i < COUNT(element_types) && code <= descr + 1; i++) {
        if (!strcmp(code, element_types[i].code)) {
            n->type = &element_types[i];
            n->big_endian = *descr == '>';
            r->format.dtype = n->type->dtype;
            snprintf(r->encoding, sizeof(r->encoding), "%s", n->type->name);
            return GSIG_OK;
        }
    }
    return FAIL(GSIG_ERROR_UNSUPPORTED, "%s: cannot read elements of type '%s'; save it as float32 or float64",
                r->input.name, descr);
}

static gsig_status set_shape(reader *r, const npy_header *h)
{
    npy_reader *n = r->state;
    const char *name = r->input.name;
    if (h->ndim < 1 || h->ndim > 2)
        return FAIL(GSIG_ERROR_UNSUPPORTED, "%s: it has %d axes; a signal is (frames,) or (frames, channels)", name,
                    h->ndim);
    const int64_t channels = h->ndim == 2 ? h->shape[1] : 1;
    if (channels < 1 || channels > GSIG_MAX_CHANNELS)
        return FAIL(GSIG_ERROR_UNSUPPORTED, "%s: a signal is (frames, channels), with 1 to %d channels, not %" PRId64,
                    name, GSIG_MAX_CHANNELS, channels);
    n->frame_size = channels * n->type->size;
    if (h->shape[0] > INT64_MAX / 2 / n->frame_size)
        return FAIL(GSIG_ERROR_DATA, "%s: damaged NPY: the header gives %" PRId64 " frames", name, h->shape[0]);
    r->format.channels = (int)channels;
    r->format.length = r->promised = n->declared = h->shape[0];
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
    const int64_t elements = (r->input.size - n->begin) / n->type->size, channels = r->format.channels;
    const int64_t there = planar ? elements - (channels - 1) * n->declared : elements / channels;
    if (planar && there <= 0)
        return FAIL(GSIG_ERROR_DATA, "%s: truncated: it is in Fortran order, and whole channels are missing",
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
    n->tile_capacity = MIN(MIN(TILE_FRAMES, r->format.length), MAX_TILE_SIZE / n->frame_size);
    n->tile = malloc((size_t)(n->tile_capacity * n->frame_size));
    return n->tile ? GSIG_OK : fail_memory();
}

static gsig_status npy_open(reader *r)
{
    npy_reader *n = r->state;
    char magic[sizeof(NPY_MAGIC) - 1];
    TRY(input_peek(&r->input, 0, magic, sizeof(magic)));
    if (memcmp(magic, NPY_MAGIC, sizeof(magic)) != 0)
        return GSIG_OK;

    npy_header header;
    TRY(npy_read_header(&r->input, &header));
    TRY(set_type(r, header.descr));
    TRY(set_shape(r, &header));
    snprintf(r->container, sizeof(r->container), "NPY");
    r->format.rate = GSIG_UNKNOWN;
    r->extension = "npy";
    r->measured = true;
    n->begin = r->input.position;
    if (header.fortran_order && r->format.channels > 1 && n->declared > 1)
        return open_planar(r);
    return input_is_pipe(&r->input) ? GSIG_OK : measure_file(r, false);
}

static gsig_status load_tile(reader *r)
{
    npy_reader *n = r->state;
    const int64_t size = n->type->size;
    n->tile_begin = n->position;
    n->tile_end = MIN(n->position + n->tile_capacity, r->format.length);
    const size_t wanted = (size_t)((n->tile_end - n->tile_begin) * size);
    for (int64_t c = 0; c < r->format.channels; c++) {
        size_t got;
        r->input.position = n->begin + (c * n->declared + n->position) * size;
        TRY(input_read(&r->input, n->tile + c * n->tile_capacity * size, wanted, &got));
        if (got < wanted)
            return FAIL(GSIG_ERROR_DATA, "%s: the file changed while it was being read", r->input.name);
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
    const char *from = n->tile + (n->position - n->tile_begin) * n->type->size;
    if (n->type->size == 4)
        interleave(data, from, *got, r->format.channels, n->tile_capacity, 4);
    else if (n->type->size == 8)
        interleave(data, from, *got, r->format.channels, n->tile_capacity, 8);
    else
        interleave(data, from, *got, r->format.channels, n->tile_capacity, n->type->size);
    return GSIG_OK;
}

static gsig_status read_interleaved(reader *r, void *data, int64_t frames, int64_t *got)
{
    const npy_reader *n = r->state;
    size_t bytes;
    r->input.position = n->begin + n->position * n->frame_size;
    TRY(input_read(&r->input, data, (size_t)(frames * n->frame_size), &bytes));
    *got = (int64_t)bytes / n->frame_size;
    if (*got < frames && input_is_pipe(&r->input))
        r->format.length = n->position + *got;
    return GSIG_OK;
}

static float from_half(unsigned bits)
{
    const int exponent = (int)(bits >> 10 & 31), fraction = (int)(bits & 1023);
    const float size = exponent == 31 ? (fraction ? NAN : INFINITY)
                                      : ldexpf((float)(exponent ? fraction + 1024 : fraction), MAX(exponent, 1) - 25);
    return bits & 0x8000 ? -size : size;
}

/* In place, from the last element, since they grow. */
static inline void widen(char *data, int64_t count, char kind, int size)
{
    const int spare = 64 - 8 * size;
    for (int64_t i = count - 1; i >= 0; i--) {
        uint64_t bits = 0;
        memcpy(&bits, data + i * size, (size_t)size);
        const double value = kind == 'f'   ? from_half((unsigned)bits)
                             : kind == 'i' ? (double)((int64_t)(bits << spare) >> spare)
                                           : (double)bits;
        if (size > 2)
            ((double *)data)[i] = value;
        else
            ((float *)data)[i] = (float)value;
    }
}

static void decode(const npy_reader *n, void *data, int64_t count)
{
    const char kind = *n->type->code;
    const int size = n->type->size, parts = kind == 'c' ? 2 : 1;
    if (n->big_endian)
        pcm_swap(data, (size_t)(count * parts), (size_t)(size / parts));
    if (size == 1)
        widen(data, count, kind, 1);
    else if (size == 2)
        widen(data, count, kind, 2);
    else if ((kind == 'i' || kind == 'u') && size == 4)
        widen(data, count, kind, 4);
    else if (kind == 'i' || kind == 'u')
        widen(data, count, kind, 8);
}

static gsig_status npy_read(reader *r, void *data, int64_t frames, int64_t *got)
{
    npy_reader *n = r->state;
    frames = MIN(frames, r->format.length - n->position);
    *got = 0;
    if (frames) {
        TRY((n->tile ? read_planar : read_interleaved)(r, data, frames, got));
        decode(n, data, *got * r->format.channels);
        n->position += *got;
    } else if (input_is_pipe(&r->input)) {
        TRY(input_drain(&r->input)); /* so that its writer can finish */
        check_remainder(r, r->input.position);
    }
    return GSIG_OK;
}

static gsig_status npy_seek(reader *r, int64_t frame, int64_t *position)
{
    if (!input_is_pipe(&r->input))
        *position = ((npy_reader *)r->state)->position = frame;
    return GSIG_OK;
}

static void npy_close(reader *r)
{
    free(((npy_reader *)r->state)->tile);
}

const reader_class reader_npy = {
    .name = "gpusig",
    .state_size = sizeof(npy_reader),
    .many_channels = true,
    .open = npy_open,
    .read = npy_read,
    .seek = npy_seek,
    .close = npy_close,
};
