/* Reads samples with no header, as --format or the extension describes them. */
#include "io/raw/raw.h"

#include "io/formats.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static gsig_status decide_scaling(reader *r, element e)
{
    const int64_t full = INT64_C(1) << (8 * e.width - 1);
    char rule[64];
    if (e.kind == 'u')
        snprintf(rule, sizeof(rule), "(x - %" PRId64 ") / %" PRId64, full, full);
    else
        snprintf(rule, sizeof(rule), "x / %" PRId64, full);
    return reader_decide(r, "scaling", rule, "a stored integer x is a fraction of full scale, from -1 to 1");
}

gsig_status raw_describe(reader *r, element type, int64_t channels)
{
    if (channels < 1 || channels > GSIG_MAX_CHANNELS)
        return FAIL(GSIG_ERROR_UNSUPPORTED, "%s: %" PRId64 " channels; the range is 1 to %d", r->input.name, channels,
                    GSIG_MAX_CHANNELS);
    *(raw_reader *)r->state = (raw_reader){ .type = type, .frame_size = channels * element_size(type) };
    r->format.dtype = element_dtype(type);
    r->format.channels = (int)channels;
    r->format.rate = GSIG_UNKNOWN;
    r->uncompressed = true;
    r->measured = type.kind == 'f' && !type.is_complex;
    r->bits = type.kind == 'f' ? 0 : 8 * type.width;

    char name[32];
    element_name(type, name, sizeof(name));
    snprintf(r->encoding, sizeof(r->encoding), "%s%s", name, type.big_endian && type.width > 1 ? ", big-endian" : "");
    return type.kind == 'f' ? GSIG_OK : decide_scaling(r, type);
}

void raw_check_remainder(reader *r, int64_t bytes)
{
    const int64_t size = ((const raw_reader *)r->state)->frame_size;
    if (bytes % size)
        reader_warn(r, "the last frame has only %" PRId64 " of its %" PRId64 " bytes, and was not read", bytes % size,
                    size);
}

/* 0 unless the path's extension names an element. */
static int variant_of(const char *path)
{
    const char *extension = extension_of(path);
    const container *c = extension ? format_container(extension) : NULL;
    return c && c->writer == &writer_raw ? c->variant : 0;
}

probe_score raw_probe(probe_data *p)
{
    return p->params->format ? PROBE_ASKED : variant_of(p->params->path) ? PROBE_EXTENSION : PROBE_NO;
}

static gsig_status raw_open(reader *r)
{
    const gsig_source_params *p = &r->params;
    const int variant = variant_of(p->path);
    if (!p->format && !variant)
        return GSIG_OK;
    element type = raw_element(variant);
    if (p->format && !element_from_format(p->format, &type))
        return FAIL(GSIG_ERROR_INVALID,
                    "%s: `format`: '%s' is none of u8, s8, u16, s16, u24, s24, u32, s32, f32 and f64, with c before "
                    "it for IQ and be after it for big-endian, as in cu8 and s16be",
                    r->input.name, p->format);

    const bool counted = p->raw_channels != GSIG_AUTO;
    TRY(reader_decide(r, "format", p->format ? p->format : extension_of(p->path), "%s",
                      p->format ? SPELL("`format` names it") : "the extension names it"));
    TRY(raw_describe(r, type, counted ? p->raw_channels : 1));
    snprintf(r->container, sizeof(r->container), type.is_complex ? "raw IQ" : "raw");
    r->extension = "raw";
    r->channels_from = counted ? "`raw_channels`" : "the default; `raw_channels` sets it";
    if (input_is_pipe(&r->input))
        return GSIG_OK;
    r->format.length = r->input.size / ((raw_reader *)r->state)->frame_size;
    r->length_exact = true;
    r->frames_from = "the file's size";
    raw_check_remainder(r, r->input.size);
    return GSIG_OK;
}

static gsig_status raw_read(reader *r, void *data, int64_t frames, int64_t *got)
{
    raw_reader *raw = r->state;
    if (r->format.length != GSIG_UNKNOWN)
        frames = MIN(frames, r->format.length - raw->position);
    int64_t bytes;
    r->input.position = raw->position * raw->frame_size;
    TRY(element_read(&r->input, raw->type, data, frames * r->format.channels, &bytes));
    *got = bytes / raw->frame_size;
    raw->position += *got;
    if (*got < frames && input_is_pipe(&r->input)) {
        r->format.length = raw->position;
        raw_check_remainder(r, bytes);
    }
    return GSIG_OK;
}

gsig_status raw_seek(reader *r, int64_t frame, int64_t *position)
{
    if (!input_is_pipe(&r->input))
        *position = ((raw_reader *)r->state)->position = frame;
    return GSIG_OK;
}

const reader_class reader_raw = {
    .name = "gpusig",
    .state_size = sizeof(raw_reader),
    .headerless = true,
    .many_channels = true,
    .open = raw_open,
    .read = raw_read,
    .seek = raw_seek,
};
