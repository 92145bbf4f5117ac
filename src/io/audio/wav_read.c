/* Reads uncompressed WAV: RIFF, big-endian RIFX, RF64, BW64 and W64. libsndfile reads these too, but loses frames from
 * pipes, from files whose sizes were never filled in and from all data chunks but one, and says nothing of truncation.
 */
#include "io/audio/continuation.h"
#include "io/audio/form.h"
#include "io/audio/metadata/metadata.h"
#include "io/audio/wav.h"
#include "io/formats.h"
#include "io/pcm.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define STAGE_SIZE (1 << 17) /* bytes converted at a time, within the L2 cache */
#define MIN_SOUND  512       /* the fewest bytes after the samples that are tested for being more samples */
#define MAX_TAG    4096      /* the most bytes after the samples that pass for a tag or padding */

typedef struct extent {
    int64_t begin, end; /* in the input; the end of a stream is INT64_MAX */
    int64_t frame;      /* the number of the extent's first frame */
} extent;

typedef struct wav_reader {
    pcm_encoding encoding; /* its width is 0 until the fmt chunk is read */
    const form_style *style;
    bool rf64;
    uint64_t data_size; /* as declared */
    int64_t frame_size; /* as stored */
    extent first, now;  /* data chunks; some recorders, such as KiwiSDR, write many */
    bool several;
    uint8_t stage[STAGE_SIZE + 1];
} wav_reader;

static uint64_t number(const wav_reader *w, const uint8_t *bytes, int size)
{
    return cursor_number_at((cursor){ bytes, (size_t)size, w->encoding.big_endian }, 0, (size_t)size);
}

/* Whether a size is the placeholder of a writer that could not seek: 0, or about the most that 31 or 32 bits hold. */
static bool is_placeholder(const wav_reader *w, uint64_t size)
{
    if (w->rf64 || w->style == &form_w64)
        return !size || size >= INT64_MAX / 4;
    return !size || (size >= 0x7FFF0000 && size <= 0x80000000) || size >= 0xFFFF0000;
}

static gsig_status fail_header(const reader *r)
{
    return FAIL(GSIG_ERROR_DATA, "%s: damaged WAV: it ends before any sample", r->input.name);
}

static gsig_status read_header_bytes(reader *r, uint8_t *bytes, size_t size)
{
    size_t got;
    TRY(input_read(&r->input, bytes, size, &got));
    return got < size ? fail_header(r) : GSIG_OK;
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
    TRY(metadata_attach(r, w->style->kind, "fmt ", (cursor){ .at = fmt, .left = sizeof(fmt) }));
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
    w->data_size = number(w, sizes + 8, 8);
    return GSIG_OK;
}

/* Stops at the first sample. Leaves `begin` 0 for compressed samples, and for chunks that are out of step or order,
 * which libsndfile has ways to repair. */
static gsig_status read_chunks(reader *r)
{
    wav_reader *w = r->state;
    form_chunk chunk;
    for (int64_t offset = w->style->first;; offset = form_next(w->style, &chunk)) {
        r->input.position = offset;
        TRY(form_read_header(&r->input, w->style, &chunk));
        if (chunk.body < offset + form_header_size(w->style))
            return fail_header(r);
        if (!*chunk.id)
            return GSIG_OK;
        if (!strcmp(chunk.id, "data")) {
            w->now.begin = w->encoding.width ? chunk.body : 0;
            w->data_size = w->rf64 ? w->data_size : (uint64_t)chunk.size;
            return GSIG_OK;
        }
        if (!strcmp(chunk.id, "ds64"))
            TRY(read_ds64(r));
        else if (strcmp(chunk.id, "fmt ") != 0)
            TRY(form_keep(r, w->style, &chunk));
        else if (!w->encoding.width)
            TRY(read_fmt(r, (uint64_t)chunk.size));
    }
}

/* Moves to the body of the chunk after this one. Leaves the id empty if no chunk follows, or if one that is not samples
 * passes the end of the file. */
static gsig_status read_next_header(reader *r, form_chunk *chunk)
{
    const wav_reader *w = r->state;
    const bool pipe = input_is_pipe(&r->input);
    const int64_t end = chunk->body + chunk->size;
    uint8_t padding = 0; /* not every writer adds the padding byte */
    if (!pipe && chunk->size % 2 && w->style != &form_w64)
        TRY(input_peek(&r->input, end, &padding, 1));
    r->input.position = padding ? end : form_next(w->style, chunk);
    TRY(form_read_header(&r->input, w->style, chunk));
    const bool fits = chunk->size <= (pipe ? MAX_PIPE_HEADER : r->input.size - chunk->body);
    if ((!fits && strcmp(chunk->id, "data") != 0) || !strcmp(chunk->id, "RIFF"))
        *chunk->id = 0;
    return GSIG_OK;
}

static int64_t frames_to_end(const wav_reader *w)
{
    return w->now.frame + (w->now.end - w->now.begin) / w->frame_size;
}

/* Moves to the next data chunk, and with `keep`, attaches the chunks before it. If there is none, drains a pipe, so
 * that its writer can finish. */
static gsig_status find_more(reader *r, bool keep, bool *found)
{
    wav_reader *w = r->state;
    form_chunk chunk = { .body = w->now.begin, .size = w->now.end - w->now.begin };
    int64_t end;
    do {
        end = chunk.body + chunk.size;
        TRY(read_next_header(r, &chunk));
        *found = !strcmp(chunk.id, "data");
        if (keep && *chunk.id)
            TRY(form_keep(r, w->style, &chunk));
    } while (*chunk.id && !*found);
    if (*found) {
        w->now = (extent){ chunk.body, chunk.body + chunk.size, frames_to_end(w) };
        return GSIG_OK;
    }
    TRY(input_drain(&r->input));
    if (r->input.position - end > MAX_TAG)
        reader_warn(r, "%" PRId64 " bytes follow the samples that the header declares, and were not read",
                    r->input.position - end);
    return GSIG_OK;
}

static void find_end_of_pipe(reader *r)
{
    wav_reader *w = r->state;
    w->now.end = INT64_MAX;
    w->several = !is_placeholder(w, w->data_size);
    if (w->several) {
        w->now.end = w->now.begin + (int64_t)w->data_size;
        r->format.length = r->promised = frames_to_end(w);
    }
}

/* Extends the samples past a stale size: a recorder that loses power leaves the size that it last wrote. */
static gsig_status extend_stale_size(reader *r)
{
    wav_reader *w = r->state;
    char next[4];
    bool stale = false;
    TRY(input_peek(&r->input, w->now.end, next, sizeof(next)));
    const bool known =
        !memcmp(next, "RIFF", 4) || !memcmp(next, "APET", 4) || !memcmp(next, "ID3", 3) || !memcmp(next, "TAG", 3);
    if (!known && r->input.size - w->now.end >= MIN_SOUND)
        TRY(samples_continue(&r->input, w->encoding, r->format.channels, w->now.begin, w->now.end, &stale));
    if (!stale)
        return GSIG_OK;
    const int64_t declared = frames_to_end(w);
    w->now.end = r->input.size;
    reader_warn(r, "the header declares %" PRId64 " frames, but the sound goes on; reading all %" PRId64, declared,
                frames_to_end(w));
    return GSIG_OK;
}

static gsig_status find_end_of_first(reader *r)
{
    wav_reader *w = r->state;
    const int64_t there = MAX(r->input.size - w->now.begin, 0), declared = (int64_t)MIN(w->data_size, INT64_MAX / 2);
    const bool placeholder = is_placeholder(w, w->data_size);
    w->now.end = w->now.begin + (placeholder ? there : declared);
    if (declared > there)
        return GSIG_OK;

    /* Past 4 GiB, some writers let the size wrap. */
    const bool wide = w->rf64 || w->style == &form_w64;
    form_chunk chunk = { .body = w->now.begin, .size = wide ? declared : declared + ((there - declared) >> 32 << 32) };
    const int64_t end = chunk.body + chunk.size;
    TRY(read_next_header(r, &chunk));
    if (*chunk.id || !placeholder)
        w->now.end = end;
    return *chunk.id || placeholder ? GSIG_OK : extend_stale_size(r);
}

static gsig_status find_end_of_file(reader *r)
{
    wav_reader *w = r->state;
    TRY(find_end_of_first(r));
    w->first = w->now;
    for (bool found = true; found && w->now.end <= r->input.size; w->several |= found)
        TRY(find_more(r, true, &found));

    const int64_t declared = frames_to_end(w);
    w->now.end = MAX(MIN(w->now.end, r->input.size), w->now.begin);
    r->format.length = frames_to_end(w);
    if (r->format.length < declared)
        reader_warn_truncated(r, declared, r->format.length);
    r->length_exact = r->uncompressed = true;
    w->now = w->first;
    r->input.position = w->now.begin;
    return GSIG_OK;
}

/* NULL if the input is not WAV or one of its variants. */
static const form_style *wav_style(const uint8_t head[FORM_HEAD])
{
    const form_style *style = form_style_of(head);
    return style && (style->kind == CHUNK_RIFF || style->kind == CHUNK_RIFX) ? style : NULL;
}

probe_score wav_probe(probe_data *p)
{
    return wav_style(p->head) ? PROBE_SIGNATURE : PROBE_NO;
}

static gsig_status wav_open(reader *r)
{
    wav_reader *w = r->state;
    uint8_t head[FORM_HEAD];
    TRY(input_peek(&r->input, 0, head, sizeof(head)));
    if (!(w->style = wav_style(head)))
        return fail_changed(r->input.name);
    w->encoding.big_endian = w->style->big_endian;
    TRY(form_spool_for_trailer(&r->input));
    TRY(read_chunks(r));
    if (!w->now.begin)
        return GSIG_OK;

    const bool wide = !memcmp(head + 2, "64", 2);
    snprintf(r->container, sizeof(r->container),
             wide                     ? "RF64"
             : w->style == &form_w64  ? "W64"
             : w->style == &form_rifx ? "RIFX"
                                      : "WAV");
    if (input_is_pipe(&r->input))
        find_end_of_pipe(r);
    else
        TRY(find_end_of_file(r));
    return metadata_interpret(r, NULL);
}

static gsig_status wav_read(reader *r, void *data, int64_t frames, int64_t *got)
{
    wav_reader *w = r->state;
    for (bool found = w->several; found && w->now.end - r->input.position < w->frame_size;)
        TRY(find_more(r, false, &found));

    const bool native = pcm_is_native(w->encoding);
    frames = MIN(frames, MAX(w->now.end - r->input.position, 0) / w->frame_size);
    if (!native)
        frames = MIN(frames, STAGE_SIZE / w->frame_size);
    size_t bytes;
    TRY(input_read(&r->input, native ? data : w->stage, (size_t)(frames * w->frame_size), &bytes));
    *got = (int64_t)bytes / w->frame_size;
    if (!native)
        pcm_decode(w->encoding, data, w->stage, (size_t)(*got * r->format.channels));
    return GSIG_OK;
}

static gsig_status wav_seek(reader *r, int64_t frame, int64_t *position)
{
    wav_reader *w = r->state;
    if (input_is_pipe(&r->input))
        return GSIG_OK;
    if (frame < w->now.frame)
        w->now = w->first;
    for (bool found = w->several; found && frame > frames_to_end(w);)
        TRY(find_more(r, false, &found));
    r->input.position = w->now.begin + (frame - w->now.frame) * w->frame_size;
    *position = frame;
    return GSIG_OK;
}

const reader_class reader_wav = {
    .name = "gpusig",
    .state_size = sizeof(wav_reader),
    .open = wav_open,
    .read = wav_read,
    .seek = wav_seek,
};
