/* Writes samples with no header. The sink rounds to 16 bits and more; 8 bits, signs and byte order are done here. */
#include "core/format.h"
#include "io/formats.h"
#include "io/pcm.h"
#include "io/raw/raw.h"
#include "io/source/source.h"

#include <string.h>

#define STAGE_SIZE (1 << 16) /* bytes converted at a time */

static const element sample_types[] = {
    [GSIG_SAMPLE_S16] = { .kind = 'i', .width = 2 }, [GSIG_SAMPLE_S24] = { .kind = 'i', .width = 3 },
    [GSIG_SAMPLE_S32] = { .kind = 'i', .width = 4 }, [GSIG_SAMPLE_F32] = { .kind = 'f', .width = 4 },
    [GSIG_SAMPLE_F64] = { .kind = 'f', .width = 8 },
};

/* The sample type as wide as the element; AUTO for 8 bits. */
static gsig_sample_type sample_type_of(element e)
{
    for (gsig_sample_type type = GSIG_SAMPLE_S16; type <= GSIG_SAMPLE_F64; type++)
        if (sample_types[type].width == e.width && (sample_types[type].kind == 'f') == (e.kind == 'f'))
            return type;
    return GSIG_SAMPLE_AUTO;
}

static element input_element(const writer *w)
{
    static const reader_class *const classes[] = { &reader_raw, &reader_sigmf, &reader_sigmf_archive };
    for (int i = 0; i < COUNT(classes); i++) {
        const reader *r = source_reader(w->like, classes[i]);
        if (r)
            return ((const raw_reader *)r->state)->type;
    }
    return sample_types[w->like ? source_sample_type(w->like) : pcm_sample_type(w->format.dtype)];
}

element raw_choose(const writer *w)
{
    element e = w->type == GSIG_SAMPLE_AUTO ? input_element(w) : sample_types[w->type];
    e.is_complex = dtype_is_complex(w->format.dtype);
    return e;
}

gsig_status raw_start(writer *w, element type, gsig_output *output)
{
    if (w->format.media != GSIG_MEDIA_SAMPLES)
        return FAIL(GSIG_ERROR_INVALID, "%s: this format holds only samples; write .npy", w->name);
    *(raw_writer *)w->state = (raw_writer){ type, output };
    w->rounds = type.width == 1;
    w->type = w->rounds ? GSIG_SAMPLE_F64 : sample_type_of(type);
    return GSIG_OK;
}

static gsig_status raw_open(writer *w)
{
    if (!w->variant)
        return raw_start(w, raw_choose(w), w->output);

    const element e = raw_element(w->variant);
    if (w->type != sample_type_of(e))
        return FAIL(GSIG_ERROR_INVALID, "%s: this format has a fixed sample type; leave out `sample_type`", w->name);
    TRY(raw_start(w, e, w->output));
    if (e.is_complex != dtype_is_complex(w->format.dtype))
        return FAIL(GSIG_ERROR_INVALID, "%s: this format holds %s samples, but these are %s; write .%s%c%d", w->name,
                    e.is_complex ? "complex" : "real", e.is_complex ? "real" : "complex", e.is_complex ? "" : "c",
                    e.kind == 'i' ? 's' : e.kind, e.width == 3 ? 32 : 8 * e.width);
    return GSIG_OK;
}

/* Writes one byte past the samples. */
static void encode(writer *w, element e, uint8_t *to, const void *from, size_t count)
{
    const size_t width = (size_t)e.width;
    if (width == 1)
        w->clipped += pcm_encode8((int8_t *)to, from, count);
    else if (width == 3)
        pcm_pack24(to, from, count);
    else
        memcpy(to, from, count * width);
    for (size_t top = width - 1; e.kind == 'u' && top < count * width; top += width)
        to[top] ^= 0x80;
    if (e.big_endian)
        pcm_swap(to, count, width);
}

gsig_status raw_write(writer *w, const void *data, size_t count)
{
    const raw_writer *raw = w->state;
    const element e = raw->type;
    const size_t width = (size_t)e.width, given = gsig_dtype_size(pcm_holder(w->type));
    if (width == given && e.kind != 'u' && !e.big_endian)
        return gsig_output_write(raw->output, data, count * width);

    uint8_t stage[STAGE_SIZE + 1];
    for (size_t i = 0, n; i < count; i += n) {
        n = MIN(count - i, STAGE_SIZE / width);
        encode(w, e, stage, (const char *)data + i * given, n);
        TRY(gsig_output_write(raw->output, stage, n * width));
    }
    return GSIG_OK;
}

gsig_status raw_finish(writer *w)
{
    (void)w;
    return GSIG_OK;
}

const writer_class writer_raw = {
    .state_size = sizeof(raw_writer),
    .open = raw_open,
    .write = raw_write,
    .finish = raw_finish,
};
