#include "io/audio/declared.h"

#include "io/audio/metadata/schemes.h"

#include <inttypes.h>

#define HEAD_SIZE     1024
#define VOC_SIGNATURE "Creative Voice File"

/* The frame count in an AVR, WVE, MPC 2000, SoX or NIST header; 0 for any other header. */
static uint64_t declared_frames(const char *head, int channels)
{
    static const struct {
        const char *signature;
        size_t offset;
        bool big_endian;
    } fields[] = { { "2BIT", 26, true }, { "ALawSoundFile**", 18, true }, { "\1\4", 30, false } };
    for (int i = 0; i < COUNT(fields); i++)
        if (!strncmp(head, fields[i].signature, strlen(fields[i].signature)))
            return cursor_number_at((cursor){ (const uint8_t *)head, HEAD_SIZE, fields[i].big_endian },
                                    fields[i].offset, 4);
    if (!strncmp(head, ".SoX", 4))
        return cursor_number_at((cursor){ .at = (const uint8_t *)head, .left = HEAD_SIZE }, 8, 8) /
               (uint64_t)MAX(channels, 1);
    static const char lead[] = "\nsample_count -i ";
    const char *count = strncmp(head, "NIST_1A", 7) ? NULL : strstr(head, lead);
    return count ? strtoull(count + strlen(lead), NULL, 10) : 0;
}

/* Walks a VOC file's blocks. Each has a type and a size, and type 0 ends the file. Some writers leave that out. Leaves
 * `end` and `sounds` 0 for another format. */
static gsig_status walk_voc(input *in, int64_t *end, int *sounds)
{
    enum { SILENCE = 3, NEW_SOUND = 9 }; /* types 1 and 2 are sound too */
    uint8_t head[22];
    *end = *sounds = 0;
    TRY(input_peek(in, 0, head, sizeof(head)));
    if (memcmp(head, VOC_SIGNATURE, strlen(VOC_SIGNATURE)) != 0)
        return GSIG_OK;
    *end = head[20] | head[21] << 8;
    for (uint8_t block[4]; *end < in->size; *end += 4 + (block[1] | block[2] << 8 | block[3] << 16)) {
        TRY(input_peek(in, *end, block, sizeof(block)));
        if (!block[0] || block[0] > NEW_SOUND || in->size - *end <= 9) /* SoX gives its block 8 bytes too few */
            break;
        *sounds = MIN(*sounds + (block[0] <= SILENCE || block[0] == NEW_SOUND), 2);
    }
    return GSIG_OK;
}

gsig_status declared_is_split_voc(input *in, bool *split)
{
    int sounds;
    TRY(walk_voc(in, &(int64_t){ 0 }, &sounds));
    *split = sounds > 1;
    return GSIG_OK;
}

static gsig_status find_end_of_caf(input *in, int64_t *end)
{
    form_chunk chunk;
    for (*end = form_caf.first; *end < in->size;) {
        TRY(form_peek_header(in, &form_caf, *end, &chunk));
        if (!*chunk.id || chunk.size > INT64_MAX / 8) /* samples whose size is -1 go to the end */
            break;
        *end = form_next(&form_caf, &chunk);
    }
    return GSIG_OK;
}

/* The first frame of an MP3 may hold the count of frames. FFmpeg trusts that count only if it knows the file's size. */
static gsig_status declare_mp3_frames(reader *r)
{
    enum { HAS_FRAMES = 1, TRIMMED = 4 }; /* at most TRIMMED frames are priming and padding */
    uint8_t frame[48];
    int64_t offset;
    TRY(id3_find_end(&r->input, &offset));
    TRY(input_peek(&r->input, offset, frame, sizeof(frame)));
    const uint8_t *header = memmem(frame, 40, "Xing", 4) ? memmem(frame, 40, "Xing", 4) : memmem(frame, 40, "Info", 4);
    if (frame[0] != 0xFF || !header || !(header[7] & HAS_FRAMES))
        return GSIG_OK;
    const int64_t count = (int64_t)cursor_number(&(cursor){ header + 8, 4, true }, 4);
    const int64_t size = r->format.rate >= 32000 ? 1152 : 576;
    r->format.length = count * size;
    r->promised = (count - TRIMMED) * size;
    return GSIG_OK;
}

gsig_status declared_spool(input *in)
{
    char head[sizeof(VOC_SIGNATURE) - 1];
    TRY(input_peek(in, 0, head, sizeof(head)));
    return memcmp(head, VOC_SIGNATURE, sizeof(head)) ? form_spool_for_trailer(in) : input_spool(in);
}

gsig_status declared_check(reader *r)
{
    char head[HEAD_SIZE + 1] = "";
    TRY(input_peek(&r->input, 0, head, HEAD_SIZE));
    const int64_t frames = (int64_t)MIN(declared_frames(head, r->format.channels), INT64_MAX / 2);
    if (frames && !r->length_exact)
        r->format.length = r->promised = frames;
    else if (frames > r->format.length && r->length_exact)
        reader_warn_truncated(r, frames, r->format.length);
    if (input_is_pipe(&r->input))
        return strcmp(r->container, "MPEG") ? GSIG_OK : declare_mp3_frames(r);

    int64_t end;
    TRY(walk_voc(&r->input, &end, &(int){ 0 }));
    if (!strncmp(head, "caff", 4))
        TRY(find_end_of_caf(&r->input, &end));
    if (end > r->input.size)
        reader_warn(r, "truncated: the header declares %" PRId64 " bytes, but there are %" PRId64, end, r->input.size);
    return GSIG_OK;
}
