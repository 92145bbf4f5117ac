/* Reads uncompressed WAV: RIFF, big-endian RIFX, RF64 and BW64. libsndfile reads these too, but loses frames from
 * pipes and from files whose sizes were never filled in, and says nothing of truncation. */
#include "pipeline/io/pcm.h"
#include "pipeline/io/reader.h"
#include "pipeline/io/wav.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define STAGE_SIZE (1 << 17) /* bytes converted at a time, within the L2 cache */
#define MAX_TAG    4096      /* bytes after the samples that pass for a tag or padding */

typedef struct wav_reader {
    pcm_encoding encoding; /* its width is 0 until the fmt chunk is read */
    bool rf64;
    int64_t riff_end;
    uint64_t data_size; /* as declared */
    int64_t frame_size; /* as stored */
    int64_t begin, end; /* of the samples in the input; the end of a stream is INT64_MAX */
    uint8_t stage[STAGE_SIZE + 1];
} wav_reader;

static uint64_t number(const wav_reader *w, const uint8_t *bytes, int size)
{
    uint64_t value = 0;
    for (int i = 0; i < size; i++)
        value = value << 8 | bytes[w->encoding.big_endian ? i : size - 1 - i];
    return value;
}

static bool is_chunk_name(const uint8_t *name)
{
    for (int i = 0; i < 4; i++)
        if (name[i] < ' ' || name[i] > '~')
            return false;
    return true;
}

/* What writers that cannot seek put for a size: nothing, or about the most that 31 or 32 bits hold. */
static bool is_placeholder(const wav_reader *w, uint64_t size)
{
    if (w->rf64)
        return !size || size >= INT64_MAX / 2;
    return !size || (size >= 0x7FFF0000 && size <= 0x80000000) || size >= 0xFFFF0000;
}

static gsig_status read_header_bytes(reader *r, uint8_t *bytes, size_t size)
{
    size_t got;
    TRY(input_read(&r->input, bytes, size, &got));
    return got < size ? FAIL(GSIG_ERROR_DATA, "%s: damaged WAV: it ends before any sample", r->input.name) : GSIG_OK;
}

/* The sample's width comes from the frame's size, which allows for padding, unless that contradicts the bits. */
static gsig_status set_width(reader *r, int bits, int frame_size)
{
    wav_reader *w = r->state;
    const int channels = r->format.channels, least = (bits + 7) / 8;
    const bool agree = frame_size % channels == 0 && frame_size / channels >= least;
    const int width = agree ? frame_size / channels : least;
    const pcm_kind kind = w->encoding.kind;

    if (!bits || width > (kind == PCM_ALAW || kind == PCM_ULAW ? 1 : 8) ||
        (kind == PCM_FLOAT && (bits != 8 * width || width % 4)))
        return FAIL(GSIG_ERROR_UNSUPPORTED, "%s: cannot read %s in samples of %d bytes", r->input.name, r->encoding,
                    width);
    if (!agree)
        reader_warn(r, "the header gives %d bytes a frame for %d channels of %d bits; reading %d", frame_size, channels,
                    bits, width * channels);
    w->encoding.width = width;
    w->frame_size = (int64_t)width * channels;
    r->format.dtype = pcm_dtype(w->encoding);
    r->bits = kind == PCM_INTEGER ? 8 * width : 0;
    return GSIG_OK;
}

/* Leaves the width 0 if the samples are compressed. */
static gsig_status read_fmt(reader *r, uint64_t size)
{
    static const struct {
        int tag;
        const char *name;
    } kinds[] = { [PCM_INTEGER] = { WAV_PCM, "PCM" },
                  [PCM_FLOAT] = { WAV_FLOAT, "float" },
                  [PCM_ALAW] = { WAV_ALAW, "A-law" },
                  [PCM_ULAW] = { WAV_ULAW, "mu-law" } };

    wav_reader *w = r->state;
    uint8_t fmt[28] = { 0 };
    TRY(read_header_bytes(r, fmt, MIN(size, sizeof(fmt))));
    const bool extensible = number(w, fmt, 2) == WAV_EXTENSIBLE;
    const int tag = (int)(extensible ? number(w, fmt + 24, 4) : number(w, fmt, 2));
    r->speakers = extensible ? (uint32_t)number(w, fmt + 20, 4) : 0;
    const int bits = (int)number(w, fmt + 14, 2);
    r->format.channels = (int)number(w, fmt + 2, 2);
    r->format.rate = (double)number(w, fmt + 4, 4);
    if (!r->format.channels)
        return FAIL(GSIG_ERROR_DATA, "%s: damaged WAV: the header gives 0 channels", r->input.name);

    for (int kind = 0; kind < COUNT(kinds); kind++) {
        if (kinds[kind].tag == tag) {
            w->encoding.kind = (pcm_kind)kind;
            snprintf(r->encoding, sizeof(r->encoding), "%d-bit %s", bits, kinds[kind].name);
            return set_width(r, bits, (int)number(w, fmt + 12, 2));
        }
    }
    return GSIG_OK;
}

static gsig_status read_ds64(reader *r)
{
    wav_reader *w = r->state;
    uint8_t sizes[16];
    TRY(read_header_bytes(r, sizes, sizeof(sizes)));
    w->rf64 = true;
    w->riff_end = 8 + (int64_t)MIN(number(w, sizes, 8), INT64_MAX / 2);
    w->data_size = number(w, sizes + 8, 8);
    return GSIG_OK;
}

/* Stops at the first sample. Leaves `begin` 0 for compressed samples, and for chunks that are out of step or order,
 * which libsndfile has ways to repair. */
static gsig_status read_chunks(reader *r)
{
    wav_reader *w = r->state;
    for (uint8_t chunk[8];;) {
        TRY(read_header_bytes(r, chunk, sizeof(chunk)));
        const uint64_t size = number(w, chunk + 4, 4);
        const int64_t body = r->input.position;
        if (!is_chunk_name(chunk))
            return GSIG_OK;
        if (!memcmp(chunk, "data", 4)) {
            w->begin = w->encoding.width ? body : 0;
            w->data_size = w->rf64 ? w->data_size : size;
            return GSIG_OK;
        }
        if (!memcmp(chunk, "ds64", 4))
            TRY(read_ds64(r));
        if (!memcmp(chunk, "fmt ", 4) && !w->encoding.width)
            TRY(read_fmt(r, size));
        r->input.position = body + (int64_t)(size + size % 2);
    }
}

/* Whether a whole chunk follows samples that end at `end`. */
static gsig_status chunk_follows(reader *r, int64_t end, bool *follows)
{
    const wav_reader *w = r->state;
    const int64_t limit = input_is_pipe(&r->input) ? w->riff_end : r->input.size;
    uint8_t bytes[9];
    TRY(input_peek(&r->input, end, bytes, sizeof(bytes)));
    const uint8_t *chunk = bytes + ((end - w->begin) % 2 && !bytes[0]);
    *follows = is_chunk_name(chunk) && (int64_t)number(w, chunk + 4, 4) <= limit - end - 8;
    return GSIG_OK;
}

static void check_remainder(reader *r, int64_t bytes, bool is_chunk)
{
    if (!is_chunk && bytes > MAX_TAG)
        reader_warn(r, "%" PRId64 " bytes follow the samples that the header declares, and were not read", bytes);
}

static gsig_status find_end_of_pipe(reader *r)
{
    wav_reader *w = r->state;
    bool empty = false;
    if (!w->data_size && w->riff_end > w->begin && !is_placeholder(w, (uint64_t)w->riff_end - 8))
        TRY(chunk_follows(r, w->begin, &empty));

    w->end = INT64_MAX;
    if (empty || !is_placeholder(w, w->data_size)) {
        w->end = w->begin + (int64_t)w->data_size;
        r->format.length = r->promised = (int64_t)w->data_size / w->frame_size;
    }
    return GSIG_OK;
}

static gsig_status find_end_of_file(reader *r)
{
    wav_reader *w = r->state;
    const int64_t there = MAX(r->input.size - w->begin, 0);
    const bool placeholder = is_placeholder(w, w->data_size);
    int64_t size = there;

    if (w->data_size <= (uint64_t)there) {
        /* Past 4 GiB, some writers let the size wrap. */
        const int64_t declared = (int64_t)w->data_size;
        const int64_t unwrapped = w->rf64 ? declared : declared + ((there - declared) >> 32 << 32);
        bool is_chunk;
        TRY(chunk_follows(r, w->begin + unwrapped, &is_chunk));
        if (is_chunk || !placeholder)
            size = unwrapped;
        check_remainder(r, there - size, is_chunk);
    } else if (!placeholder) {
        reader_warn_truncated(r, (int64_t)w->data_size / w->frame_size, there / w->frame_size);
    }
    w->end = w->begin + size;
    r->format.length = size / w->frame_size;
    r->length_exact = r->uncompressed = true;
    return GSIG_OK;
}

static gsig_status wav_open(reader *r)
{
    wav_reader *w = r->state;
    uint8_t head[12];
    TRY(input_peek(&r->input, 0, head, sizeof(head)));
    w->encoding.big_endian = !memcmp(head, "RIFX", 4);
    const bool wide = !memcmp(head, "RF64", 4) || !memcmp(head, "BW64", 4);
    if ((memcmp(head, "RIFF", 4) != 0 && !w->encoding.big_endian && !wide) || memcmp(head + 8, "WAVE", 4) != 0)
        return GSIG_OK;

    w->riff_end = 8 + (int64_t)number(w, head + 4, 4);
    r->input.position = sizeof(head);
    TRY(read_chunks(r));
    if (!w->begin)
        return GSIG_OK;
    snprintf(r->container, sizeof(r->container), wide ? "RF64" : w->encoding.big_endian ? "RIFX" : "WAV");
    return input_is_pipe(&r->input) ? find_end_of_pipe(r) : find_end_of_file(r);
}

/* Reads a pipe out, so that its writer can finish. */
static gsig_status finish_pipe(reader *r)
{
    const wav_reader *w = r->state;
    bool is_chunk = false;
    if (w->end < INT64_MAX && r->input.position <= w->end)
        TRY(chunk_follows(r, w->end, &is_chunk));
    TRY(input_drain(&r->input));
    check_remainder(r, r->input.position - w->end, is_chunk);
    return GSIG_OK;
}

static gsig_status wav_read(reader *r, void *data, int64_t frames, int64_t *got)
{
    wav_reader *w = r->state;
    const bool native = pcm_is_native(w->encoding);
    frames = MIN(frames, MAX(w->end - r->input.position, 0) / w->frame_size);
    if (!native)
        frames = MIN(frames, STAGE_SIZE / w->frame_size);

    size_t bytes;
    TRY(input_read(&r->input, native ? data : w->stage, (size_t)(frames * w->frame_size), &bytes));
    *got = (int64_t)bytes / w->frame_size;
    if (!native)
        pcm_decode(w->encoding, data, w->stage, (size_t)(*got * r->format.channels));
    return !*got && input_is_pipe(&r->input) ? finish_pipe(r) : GSIG_OK;
}

static gsig_status wav_seek(reader *r, int64_t frame, int64_t *position)
{
    const wav_reader *w = r->state;
    if (!input_is_pipe(&r->input)) {
        r->input.position = w->begin + frame * w->frame_size;
        *position = frame;
    }
    return GSIG_OK;
}

const reader_class reader_wav = {
    .name = "gpusig",
    .state_size = sizeof(wav_reader),
    .open = wav_open,
    .read = wav_read,
    .seek = wav_seek,
};
