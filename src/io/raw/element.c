#include "io/raw/element.h"

#include "io/pcm.h"
#include "kernels/signal.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define STAGE_SIZE (1 << 16) /* bytes converted at a time */

gsig_dtype element_dtype(element e)
{
    const bool is_float = e.kind == 'f';
    if (e.scaled && !is_float && !e.is_complex)
        return e.width > 2 ? GSIG_INT32 : GSIG_INT16;
    return dtype_floating(e.width > (is_float ? 4 : 2), e.is_complex);
}

void element_name(element e, char *text, size_t size)
{
    if (e.kind == 'b')
        snprintf(text, size, "bool");
    else if (e.kind == 'f')
        snprintf(text, size, "%s%d", e.is_complex ? "complex" : "float", 8 * element_size(e));
    else
        snprintf(text, size, "%s%sint%d", e.is_complex ? "complex " : "", e.kind == 'u' ? "u" : "", 8 * e.width);
}

bool element_from_descr(const char *descr, element *e)
{
    const char *code = descr + (*descr && strchr("<>|=", *descr));
    if (!*code || !isdigit((unsigned char)code[1]))
        return false;
    char *end;
    const long size = strtol(code + 1, &end, 10);
    if (*end || size < 1 || size > 32 || size & (size - 1))
        return false;
    *e = (element){ .kind = *code, .width = (int)size, .big_endian = *descr == '>' };
    switch (*code) {
    case 'c':
        e->kind = 'f';
        e->width /= 2;
        e->is_complex = true;
        return e->width >= 4 && e->width <= (int)sizeof(long double);
    case 'f':
        return size >= 2 && e->width <= (int)sizeof(long double);
    case 'i':
    case 'u':
        return size <= 8;
    default:
        return *code == 'b' && size == 1;
    }
}

static bool accept(const char **text, const char *token)
{
    const bool found = !strncasecmp(*text, token, strlen(token));
    *text += found ? strlen(token) : 0;
    return found;
}

bool element_from_format(const char *format, element *e)
{
    *e = (element){ .is_complex = accept(&format, "c"), .scaled = true };
    if (!e->is_complex)
        accept(&format, "r");
    if (accept(&format, "s") || accept(&format, "i"))
        e->kind = 'i';
    else if (accept(&format, "u"))
        e->kind = 'u';
    else if (accept(&format, "f"))
        e->kind = 'f';
    else
        return false;
    e->is_complex = e->is_complex || accept(&format, "c"); /* UHD's sc16 and fc32 */

    static const char *const bits[] = { [1] = "8", [2] = "16", [3] = "24", [4] = "32", [8] = "64" };
    for (int width = 1; width < COUNT(bits) && !e->width; width++)
        if (bits[width] && accept(&format, bits[width]))
            e->width = width;
    if (e->kind == 'f' ? e->width < 4 : e->width < 1 || e->width > 4)
        return false;
    if (!*format)
        return true;
    accept(&format, "_");
    e->big_endian = !strcasecmp(format, "be");
    return e->big_endian || !strcasecmp(format, "le");
}

static float from_half(unsigned bits)
{
    const int exponent = (int)(bits >> 10 & 31), fraction = (int)(bits & 1023);
    const float size = exponent == 31 ? (fraction ? NAN : INFINITY)
                                      : ldexpf((float)(exponent ? fraction + 1024 : fraction), MAX(exponent, 1) - 25);
    return bits & 0x8000 ? -size : size;
}

/* Each call of decode_values() and decode_scaled() has a constant width, which makes the copies plain loads. */
static inline void decode_values(void *restrict to, const uint8_t *restrict from, size_t count, char kind, size_t width)
{
    const size_t spare = 64 - 8 * width;
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = 0;
        memcpy(&bits, from + i * width, width);
        const double value = kind == 'f'   ? from_half((unsigned)bits)
                             : kind == 'i' ? (double)((int64_t)(bits << spare) >> spare)
                                           : (double)bits;
        if (width > 2)
            ((double *)to)[i] = value;
        else
            ((float *)to)[i] = (float)value;
    }
}

static inline void decode_scaled(void *restrict to, const uint8_t *restrict from, size_t count, element e, size_t width)
{
    const uint32_t zero = e.kind == 'u' ? 1U << 31 : 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t bits = 0;
        memcpy(&bits, from + i * width, width);
        const int32_t top = (int32_t)(bits << (32 - 8 * width) ^ zero);
        if (e.is_complex && width > 2)
            ((double *)to)[i] = top * 0x1p-31;
        else if (e.is_complex)
            ((float *)to)[i] = (float)top * 0x1p-31f;
        else if (width > 2)
            ((int32_t *)to)[i] = top;
        else
            ((int16_t *)to)[i] = (int16_t)(top >> 16);
    }
}

static void decode_long_doubles(double *to, const uint8_t *from, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        long double value;
        memcpy(&value, from + i * sizeof(value), sizeof(value));
        to[i] = (double)value;
    }
}

/* Whether an element is stored as its dtype, except perhaps for byte order. */
static bool is_dtype(element e)
{
    if (e.kind == 'f')
        return e.width == 4 || e.width == 8;
    return e.scaled && e.kind == 'i' && !e.is_complex && (e.width == 2 || e.width == 4);
}

void element_decode(element e, void *to, uint8_t *from, size_t count)
{
    count *= e.is_complex ? 2 : 1;
    if (e.big_endian)
        pcm_swap(from, count, (size_t)e.width);
    if (is_dtype(e))
        memcpy(to, from, count * (size_t)e.width);
    else if (e.width > 8)
        decode_long_doubles(to, from, count);
    else if (e.width == 1)
        e.scaled ? decode_scaled(to, from, count, e, 1) : decode_values(to, from, count, e.kind, 1);
    else if (e.width == 2)
        e.scaled ? decode_scaled(to, from, count, e, 2) : decode_values(to, from, count, e.kind, 2);
    else if (e.width == 3)
        decode_scaled(to, from, count, e, 3);
    else if (e.width == 4)
        e.scaled ? decode_scaled(to, from, count, e, 4) : decode_values(to, from, count, e.kind, 4);
    else
        decode_values(to, from, count, e.kind, 8);
}

gsig_status element_read(input *in, element e, void *data, int64_t count, int64_t *bytes)
{
    const size_t size = (size_t)element_size(e), total = (size_t)count * size;
    size_t done = 0;
    if (is_dtype(e) && !e.big_endian) {
        TRY(input_read(in, data, total, &done));
        *bytes = (int64_t)done;
        return GSIG_OK;
    }

    uint8_t stage[STAGE_SIZE];
    const size_t step = STAGE_SIZE / size * size, decoded_size = gsig_dtype_size(element_dtype(e));
    for (size_t got = step; got == step && done < total; done += got) {
        TRY(input_read(in, stage, MIN(total - done, step), &got));
        element_decode(e, (char *)data + done / size * decoded_size, stage, got / size);
    }
    *bytes = (int64_t)done;
    return GSIG_OK;
}
