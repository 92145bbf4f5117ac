/* Writes WAV and W64. A WAV file keeps a JUNK chunk ahead of its format, and past 4 GiB that becomes RF64's ds64 chunk.
 * A pipe gets a header with no sizes, which readers take to mean "until the end". Metadata comes before the samples. */
#include "io/audio/metadata/schemes.h"
#include "io/audio/wav.h"
#include "io/pcm.h"

#define PACK_COUNT (1 << 15) /* 24-bit samples packed at a time */

typedef struct wav_writer {
    buffer header;        /* scratch space for building the header */
    int64_t metadata_end; /* where the data chunk starts */
    uint8_t packed[3 * PACK_COUNT + 1];
} wav_writer;

static const form_style *style_of(const writer *w)
{
    return w->variant == WAV_VARIANT_W64 ? &form_w64 : &form_riff;
}

static uint64_t sample_size(const writer *w)
{
    return w->type == GSIG_SAMPLE_S24 ? 3 : gsig_dtype_size(pcm_holder(w->type));
}

/* Mono and stereo need no mask, and some readers know only the plain header. */
static bool needs_mask(const writer *w)
{
    const int channels = audio_channels(w);
    return writer_speakers(w) && writer_speakers(w) != (channels == 1 ? 4U : channels == 2 ? 3U : 0);
}

static void put_extension(buffer *b, const writer *w, unsigned tag)
{
    static const uint8_t guid_end[] = { 0x00, 0x00, 0x10, 0x00, 0x80, 0x00, 0x00, 0xAA, 0x00, 0x38, 0x9B, 0x71 };
    buffer_number(b, 22, 2);
    buffer_number(b, 8 * sample_size(w), 2);
    buffer_number(b, writer_speakers(w), 4);
    buffer_number(b, tag, 4);
    buffer_put(b, guid_end, sizeof(guid_end));
}

static void put_fmt(buffer *b, const writer *w, uint64_t frames)
{
    const form_style *style = style_of(w);
    const bool floating = w->type == GSIG_SAMPLE_F32 || w->type == GSIG_SAMPLE_F64;
    const uint64_t rate = (uint64_t)w->format.rate, frame_size = sample_size(w) * (uint64_t)audio_channels(w);
    const unsigned tag = floating ? WAV_FLOAT : WAV_PCM;
    const size_t body = form_begin(b, style, "fmt ");
    buffer_number(b, needs_mask(w) ? WAV_EXTENSIBLE : tag, 2);
    buffer_number(b, (uint64_t)audio_channels(w), 2);
    buffer_number(b, rate, 4);
    buffer_number(b, MIN(rate * frame_size, WAV_NO_SIZE), 4);
    buffer_number(b, frame_size, 2);
    buffer_number(b, 8 * sample_size(w), 2);
    if (needs_mask(w))
        put_extension(b, w, tag);
    else if (floating && style == &form_riff)
        buffer_number(b, 0, 2);
    form_end(b, style, body);
    if (floating) {
        form_put_header(b, style, "fact", style->size_size);
        buffer_number(b, frames, style->size_size);
    }
}

static gsig_status send_header(writer *w, int64_t offset)
{
    buffer *b = &((wav_writer *)w->state)->header;
    const size_t size = b->size;
    b->size = 0;
    return b->failed ? fail_memory() : output_write_at(w->output, offset, b->data, size);
}

typedef struct sizes {
    uint64_t riff, data, frames;
    bool rf64;  /* the sizes are in the ds64 chunk */
    bool given; /* the sizes are in their usual fields */
} sizes;

/* Until a WAV file is `whole`, its header has no sizes, so that what has been sent to standard output can be read. */
static sizes find_sizes(const writer *w, bool whole)
{
    const bool w64 = style_of(w) == &form_w64;
    sizes s = { .riff = (uint64_t)MAX(output_size(w->output) - form_header_size(style_of(w)), 0),
                .data = (uint64_t)w->frames * sample_size(w) * (uint64_t)audio_channels(w),
                .frames = (uint64_t)w->frames };
    s.rf64 = whole && !w64 && s.riff >= WAV_NO_SIZE;
    s.given = w64 || (whole && !s.rf64);
    return s;
}

/* Writes the chunks that come before the metadata. */
static gsig_status write_format(writer *w, sizes s)
{
    buffer *b = &((wav_writer *)w->state)->header;
    const form_style *style = style_of(w);
    form_put_header(b, style, s.rf64 ? "RF64" : "RIFF", s.given ? s.riff : WAV_NO_SIZE);
    form_put_id(b, style, style == &form_w64 ? "wave" : "WAVE");
    if (style == &form_riff && output_is_seekable(w->output)) {
        const uint64_t ds64[] = { s.riff, s.data, s.frames, 0 };
        form_put(b, style, s.rf64 ? "ds64" : "JUNK", s.rf64 ? ds64 : NULL, 28);
    }
    put_fmt(b, w, s.given ? s.frames : WAV_NO_SIZE);
    return send_header(w, 0);
}

static gsig_status write_data_header(writer *w, sizes s)
{
    wav_writer *v = w->state;
    form_put_header(&v->header, style_of(w), "data", s.given ? s.data : WAV_NO_SIZE);
    return send_header(w, v->metadata_end);
}

static void put_metadata(buffer *b, kept *k)
{
    riff_write(b, k, style_of(k->writer));
}

static gsig_status wav_open(writer *w)
{
    wav_writer *v = w->state;
    if (style_of(w) == &form_w64)
        TRY(output_make_seekable(w->output));
    TRY(write_format(w, find_sizes(w, false)));
    TRY(kept_write(&v->header, w, w->format.rate, 1U << CHUNK_RIFF | 1U << CHUNK_ID3, put_metadata));
    TRY(send_header(w, output_size(w->output)));
    v->metadata_end = output_size(w->output);
    return write_data_header(w, find_sizes(w, false));
}

static gsig_status wav_write(writer *w, const void *data, size_t count)
{
    if (w->type != GSIG_SAMPLE_S24)
        return gsig_output_write(w->output, data, count * sample_size(w));

    uint8_t *packed = ((wav_writer *)w->state)->packed;
    for (size_t i = 0; i < count; i += PACK_COUNT) {
        const size_t n = MIN(count - i, PACK_COUNT);
        pcm_pack24(packed, (const int32_t *)data + i, n);
        TRY(gsig_output_write(w->output, packed, 3 * n));
    }
    return GSIG_OK;
}

static gsig_status wav_checkpoint(writer *w)
{
    TRY(write_format(w, find_sizes(w, true)));
    return write_data_header(w, find_sizes(w, true));
}

static gsig_status wav_finish(writer *w)
{
    if (!output_is_seekable(w->output))
        return GSIG_OK;
    if (style_of(w) == &form_riff) /* libsndfile would read W64's padding as samples */
        TRY(gsig_output_write(w->output, "", (size_t)(output_size(w->output) % 2)));
    return wav_checkpoint(w);
}

static void wav_close(writer *w)
{
    free(((wav_writer *)w->state)->header.data);
}

const writer_class writer_wav = {
    .state_size = sizeof(wav_writer),
    .audio = true,
    .open = wav_open,
    .write = wav_write,
    .checkpoint = wav_checkpoint,
    .finish = wav_finish,
    .close = wav_close,
};
