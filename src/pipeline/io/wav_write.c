/* Writes WAV. A file keeps a JUNK chunk ahead of its format, and past 4 GiB that becomes RF64's ds64 chunk.
 * A pipe gets a header with no sizes, which readers take to mean "until the end". */
#include "pipeline/io/pcm.h"
#include "pipeline/io/wav.h"
#include "pipeline/io/writer.h"

#include <string.h>

#define PACK_COUNT (1 << 15) /* 24-bit samples packed at a time */

typedef struct header {
    uint8_t bytes[128];
    size_t size;
} header;

static void put_name(header *h, const char name[4])
{
    memcpy(h->bytes + h->size, name, 4);
    h->size += 4;
}

static void put_number(header *h, int64_t value, size_t size)
{
    memcpy(h->bytes + h->size, &value, size);
    h->size += size;
}

static void put_chunk(header *h, const char name[4], int64_t size)
{
    put_name(h, name);
    put_number(h, size, 4);
}

static int64_t sample_size(const writer *w)
{
    return w->type == GSIG_SAMPLE_S24 ? 3 : (int64_t)gsig_dtype_size(pcm_holder(w->type));
}

/* Mono and stereo need no mask, and some readers know only the plain header. */
static bool needs_mask(const writer *w)
{
    return writer_speakers(w) && writer_speakers(w) != (w->format.channels == 1   ? 4U
                                                        : w->format.channels == 2 ? 3U
                                                                                  : 0);
}

static void put_extension(header *h, const writer *w, int tag)
{
    static const uint8_t guid_end[] = { 0x00, 0x00, 0x10, 0x00, 0x80, 0x00, 0x00, 0xAA, 0x00, 0x38, 0x9B, 0x71 };
    put_number(h, 22, 2);
    put_number(h, 8 * sample_size(w), 2);
    put_number(h, writer_speakers(w), 4);
    put_number(h, tag, 4);
    memcpy(h->bytes + h->size, guid_end, sizeof(guid_end));
    h->size += sizeof(guid_end);
}

static void put_fmt(header *h, const writer *w, int64_t frames)
{
    const bool floating = w->type == GSIG_SAMPLE_F32 || w->type == GSIG_SAMPLE_F64;
    const int64_t rate = (int64_t)w->format.rate, frame_size = sample_size(w) * w->format.channels;
    const int tag = floating ? WAV_FLOAT : WAV_PCM;
    put_chunk(h, "fmt ", needs_mask(w) ? 40 : floating ? 18 : 16);
    put_number(h, needs_mask(w) ? WAV_EXTENSIBLE : tag, 2);
    put_number(h, w->format.channels, 2);
    put_number(h, rate, 4);
    put_number(h, MIN(rate * frame_size, WAV_NO_SIZE), 4);
    put_number(h, frame_size, 2);
    put_number(h, 8 * sample_size(w), 2);
    if (needs_mask(w))
        put_extension(h, w, tag);
    else if (floating)
        put_number(h, 0, 2);
    if (floating) {
        put_chunk(h, "fact", 4);
        put_number(h, frames, 4);
    }
}

/* Until it is `whole`, a file too has no sizes, so that what has been sent to standard output can be read. */
static gsig_status write_header(writer *w, bool whole)
{
    const int64_t riff_size = output_size(w->output) - 8, data_size = w->frames * sample_size(w) * w->format.channels;
    const bool rf64 = whole && riff_size >= WAV_NO_SIZE, sized = whole && !rf64;
    header h = { 0 };

    put_chunk(&h, rf64 ? "RF64" : "RIFF", sized ? riff_size : WAV_NO_SIZE);
    put_name(&h, "WAVE");
    if (output_is_seekable(w->output)) {
        put_chunk(&h, rf64 ? "ds64" : "JUNK", 28);
        put_number(&h, rf64 ? riff_size : 0, 8);
        put_number(&h, rf64 ? data_size : 0, 8);
        put_number(&h, rf64 ? w->frames : 0, 8);
        put_number(&h, 0, 4);
    }
    put_fmt(&h, w, sized ? w->frames : WAV_NO_SIZE);
    put_chunk(&h, "data", sized ? data_size : WAV_NO_SIZE);
    return output_write_at(w->output, 0, h.bytes, h.size);
}

static gsig_status wav_open(writer *w)
{
    return write_header(w, false);
}

static gsig_status wav_write(writer *w, const void *data, size_t count)
{
    if (w->type != GSIG_SAMPLE_S24)
        return gsig_output_write(w->output, data, count * (size_t)sample_size(w));

    for (size_t i = 0; i < count; i += PACK_COUNT) {
        const size_t n = MIN(count - i, PACK_COUNT);
        pcm_pack24(w->state, (const int32_t *)data + i, n);
        TRY(gsig_output_write(w->output, w->state, 3 * n));
    }
    return GSIG_OK;
}

static gsig_status wav_checkpoint(writer *w)
{
    return write_header(w, true);
}

static gsig_status wav_finish(writer *w)
{
    if (!output_is_seekable(w->output))
        return GSIG_OK;
    TRY(gsig_output_write(w->output, "", (size_t)(output_size(w->output) % 2))); /* chunks are padded to even sizes */
    return write_header(w, true);
}

const writer_class writer_wav = {
    .state_size = 3 * PACK_COUNT + 1,
    .audio = true,
    .open = wav_open,
    .write = wav_write,
    .checkpoint = wav_checkpoint,
    .finish = wav_finish,
};
