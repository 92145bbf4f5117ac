#include "io/pcm.h"

#include "core/format.h"

#include <math.h>
#include <string.h>

#define RUN 1024 /* samples that pass through double precision at a time, within the L1 cache */

gsig_dtype pcm_dtype(pcm_encoding e)
{
    if (e.width > 4)
        return GSIG_FLOAT64;
    return e.kind == PCM_FLOAT ? GSIG_FLOAT32 : e.width > 2 ? GSIG_INT32 : GSIG_INT16;
}

bool pcm_is_native(pcm_encoding e)
{
    return !e.big_endian && (e.kind == PCM_FLOAT || e.width == 2 || e.width == 4);
}

/* G.711 codes are a sign, three bits of exponent and four of mantissa, with some bits inverted. */
static int16_t from_ulaw(int code)
{
    code = ~code;
    const int size = (((code & 15) * 8 + 132) << (code >> 4 & 7)) - 132;
    return (int16_t)(code & 128 ? -size : size);
}

static int16_t from_alaw(int code)
{
    code ^= 0x55;
    const int exponent = code >> 4 & 7, step = (code & 15) * 16 + 8;
    const int size = exponent ? (step + 256) << (exponent - 1) : step;
    return (int16_t)(code & 128 ? size : -size);
}

static void widen8(pcm_kind kind, int16_t *restrict to, const uint8_t *restrict from, size_t count)
{
    for (size_t i = 0; i < count; i++)
        to[i] = (int16_t)(kind == PCM_ULAW   ? from_ulaw(from[i])
                          : kind == PCM_ALAW ? from_alaw(from[i])
                                             : (from[i] - 128) * 256);
}

static void widen24(uint32_t *restrict to, const uint8_t *restrict from, size_t count)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) {
        uint32_t word;
        memcpy(&word, from + 3 * i, 4);
        to[i] = word << 8;
    }
}

static void widen_long(double *restrict to, const uint8_t *restrict from, size_t count, size_t width)
{
    for (size_t i = 0; i < count; i++) {
        int64_t word = 0;
        memcpy((char *)&word + 8 - width, from + i * width, width);
        to[i] = (double)word * 0x1p-63;
    }
}

void pcm_swap(uint8_t *data, size_t count, size_t width)
{
    for (uint8_t *sample = data; sample < data + count * width; sample += width) {
        for (size_t low = 0, high = width - 1; low < high; low++, high--) {
            const uint8_t byte = sample[low];
            sample[low] = sample[high];
            sample[high] = byte;
        }
    }
}

void pcm_decode(pcm_encoding e, void *to, uint8_t *from, size_t count)
{
    const size_t width = (size_t)e.width;
    if (e.big_endian)
        pcm_swap(from, count, width);
    e.big_endian = false;

    if (pcm_is_native(e))
        memcpy(to, from, count * width);
    else if (width == 1)
        widen8(e.kind, to, from, count);
    else if (width == 3)
        widen24(to, from, count);
    else
        widen_long(to, from, count, width);
}

gsig_dtype pcm_holder(gsig_sample_type type)
{
    static const gsig_dtype holders[] = {
        [GSIG_SAMPLE_S16] = GSIG_INT16,   [GSIG_SAMPLE_S24] = GSIG_INT32,   [GSIG_SAMPLE_S32] = GSIG_INT32,
        [GSIG_SAMPLE_F32] = GSIG_FLOAT32, [GSIG_SAMPLE_F64] = GSIG_FLOAT64,
    };
    return holders[type];
}

gsig_sample_type pcm_sample_type(gsig_dtype dtype)
{
    if (dtype == GSIG_INT16 || dtype == GSIG_INT32)
        return dtype == GSIG_INT16 ? GSIG_SAMPLE_S16 : GSIG_SAMPLE_S32;
    return dtype_is_double(dtype) ? GSIG_SAMPLE_F64 : GSIG_SAMPLE_F32;
}

static void to_double(double *restrict to, gsig_dtype dtype, const void *restrict from, int count)
{
    for (int i = 0; i < count; i++)
        to[i] = dtype == GSIG_INT16     ? ((const int16_t *)from)[i] * 0x1p-15
                : dtype == GSIG_INT32   ? ((const int32_t *)from)[i] * 0x1p-31
                : dtype == GSIG_FLOAT32 ? ((const float *)from)[i]
                                        : ((const double *)from)[i];
}

/* In both quantisers, adding a number whose last place is 1 does the rounding: unlike rint(), that vectorises on every
 * x86-64. A value too large to round this way is saturated anyway. */
static int quantise(int32_t *restrict to, const double *restrict from, int count, int bits)
{
    const double scale = ldexp(1, bits - 1), top = scale - 1, rounder = 0x1.8p52;
    int clipped = 0;
    for (int i = 0; i < count; i++) {
        const double rounded = from[i] * scale + rounder - rounder;
        const double number = isnan(rounded) ? 0 : rounded, held = MIN(MAX(number, -scale), top);
        clipped += (float)(held - rounded) != 0; /* as a float, the comparison is as wide as the count */
        to[i] = (int32_t)((uint32_t)(int32_t)held << (32 - bits));
    }
    return clipped;
}

/* The commonest case, which single precision does exactly. */
static int quantise_float_to_s16(int16_t *restrict to, const float *restrict from, int count)
{
    const float scale = 32768, top = scale - 1, rounder = 0x1.8p23f;
    int clipped = 0;
    for (int i = 0; i < count; i++) {
        const float rounded = from[i] * scale + rounder - rounder;
        const float number = isnan(rounded) ? 0 : rounded, held = MIN(MAX(number, -scale), top);
        clipped += held != rounded;
        to[i] = (int16_t)held;
    }
    return clipped;
}

static int encode_run(gsig_sample_type type, void *to, gsig_dtype dtype, const void *from, int count)
{
    if (type == GSIG_SAMPLE_S16 && dtype == GSIG_FLOAT32)
        return quantise_float_to_s16(to, from, count);

    double real[RUN];
    to_double(type == GSIG_SAMPLE_F64 ? to : real, dtype, from, count);
    if (type == GSIG_SAMPLE_S24 || type == GSIG_SAMPLE_S32)
        return quantise(to, real, count, type == GSIG_SAMPLE_S24 ? 24 : 32);
    if (type == GSIG_SAMPLE_F32)
        for (int i = 0; i < count; i++)
            ((float *)to)[i] = (float)real[i];
    if (type != GSIG_SAMPLE_S16)
        return 0;

    int32_t wide[RUN];
    const int clipped = quantise(wide, real, count, 16);
    for (int i = 0; i < count; i++)
        ((int16_t *)to)[i] = (int16_t)(wide[i] >> 16);
    return clipped;
}

int64_t pcm_encode(gsig_sample_type type, void *to, gsig_dtype dtype, const void *from, size_t count)
{
    const size_t to_size = gsig_dtype_size(pcm_holder(type)), from_size = gsig_dtype_size(dtype);
    int64_t clipped = 0;
    for (size_t i = 0; i < count; i += RUN)
        clipped += encode_run(type, (char *)to + i * to_size, dtype, (const char *)from + i * from_size,
                              (int)MIN(count - i, RUN));
    return clipped;
}

int64_t pcm_encode8(int8_t *to, const double *from, size_t count)
{
    int64_t clipped = 0;
    for (size_t first = 0; first < count; first += RUN) {
        int32_t wide[RUN];
        const int n = (int)MIN(count - first, RUN);
        clipped += quantise(wide, from + first, n, 8);
        for (int i = 0; i < n; i++)
            to[first + (size_t)i] = (int8_t)(wide[i] >> 24);
    }
    return clipped;
}

void pcm_pack24(uint8_t *restrict to, const int32_t *restrict from, size_t count)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) {
        const uint32_t word = (uint32_t)from[i] >> 8;
        memcpy(to + 3 * i, &word, 4);
    }
}

/* Copies of a constant size compile to plain moves. */
static inline void gather(char *to, const char *from, size_t size, size_t stride, int64_t frames, const int *picks,
                          int count)
{
    for (int64_t i = 0; i < frames; i++, from += stride)
        for (int c = 0; c < count; c++, to += size)
            memcpy(to, from + (size_t)picks[c] * size, size);
}

void pcm_gather(void *to, const void *from, const gsig_format *format, int64_t frames, const int *picks, int count)
{
    const size_t size = gsig_dtype_size(format->dtype), stride = gsig_format_frame_size(format);
    if (size == 2)
        gather(to, from, 2, stride, frames, picks, count);
    else if (size == 4)
        gather(to, from, 4, stride, frames, picks, count);
    else if (size == 8)
        gather(to, from, 8, stride, frames, picks, count);
    else
        gather(to, from, size, stride, frames, picks, count);
}

void pcm_widen(gsig_dtype to, void *data, gsig_dtype from, size_t count)
{
    int32_t run[1024];
    while (count) { /* from the end, so that no integer is overwritten before it is converted */
        const size_t n = MIN(count, (size_t)COUNT(run));
        count -= n;
        memcpy(run, (char *)data + count * gsig_dtype_size(from), n * gsig_dtype_size(from));
        pcm_encode(pcm_sample_type(to), (char *)data + count * gsig_dtype_size(to), from, run, n);
    }
}
