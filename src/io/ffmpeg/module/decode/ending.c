#include "io/ffmpeg/module/decode/ending.h"

#include <libavutil/intreadwrite.h>

typedef struct ending {
    uint8_t head[1024]; /* zeros for a pipe */
    uint8_t tail[DEMUXER_TAIL];
    int64_t size;
} ending;

static const uint8_t *last_bytes(const ending *e, int count)
{
    return e->tail + DEMUXER_TAIL - count;
}

/* The last page is complete, and flagged as its stream's last. A tag may follow it. */
static bool ogg_is_whole(const ending *e)
{
    enum { FLAGS = 5, N_SEGMENTS = 26, SEGMENTS = 27, LAST_PAGE = 4 };
    for (int left = SEGMENTS; left <= DEMUXER_TAIL; left++) {
        const uint8_t *page = last_bytes(e, left);
        if (memcmp(page, "OggS", 5) != 0) /* with its version, 0 */
            continue;
        int size = SEGMENTS + page[N_SEGMENTS];
        for (int i = 0; i < page[N_SEGMENTS] && size <= left; i++)
            size += page[SEGMENTS + i];
        return size <= left && page[FLAGS] & LAST_PAGE;
    }
    return false;
}

/* A NUT file ends with an index, whose last fields are its own length and a checksum. */
static bool nut_is_whole(const ending *e)
{
    const uint64_t length = AV_RB64(last_bytes(e, 12));
    return length > 12 && length < (uint64_t)e->size &&
           (length > DEMUXER_TAIL || !memcmp(last_bytes(e, (int)length), "NX", 2));
}

/* A GIF ends with an empty block and the trailer, with room for a little padding. */
static bool gif_is_whole(const ending *e)
{
    return memmem(last_bytes(e, 16), 16, "\0;", 2);
}

static bool png_is_whole(const ending *e)
{
    return memmem(e->tail, DEMUXER_TAIL, "\0\0\0\0IEND", 8);
}

/* The File Properties object has the size, unless its first flag says that this is a broadcast. */
static bool asf_is_whole(const ending *e)
{
    enum { SIZE = 40, FLAGS = 88 };
    const uint8_t *object = memmem(e->head, sizeof(e->head) - FLAGS, "\xA1\xDC\xAB\x8C\x47\xA9\xCF\x11", 8);
    return !object || object[FLAGS] & 1 || AV_RL64(object + SIZE) <= (uint64_t)e->size;
}

/* The last two packets start with the sync byte. A packet has 188 bytes, perhaps with 4 more before it or 16 after. */
static bool ts_is_whole(const ending *e)
{
    static const int starts[][2] = { { 188, 376 }, { 188, 380 }, { 204, 408 } };
    for (int i = 0; i < COUNT(starts); i++)
        if (*last_bytes(e, starts[i][0]) == 0x47 && *last_bytes(e, starts[i][1]) == 0x47)
            return true;
    return false;
}

/* A frame of any profile is a whole number of DIF sequences. */
static bool dv_is_whole(const ending *e)
{
    return e->size % 12000 == 0;
}

static const struct {
    const char *demuxer;
    bool (*is_whole)(const ending *e);
} checks[] = {
    { "apng", png_is_whole },  { "asf", asf_is_whole }, { "dv", dv_is_whole },   { "gif", gif_is_whole },
    { "mpegts", ts_is_whole }, { "nut", nut_is_whole }, { "ogg", ogg_is_whole },
};

gsig_status ending_check(const demuxer *d, bool *missing)
{
    int i = 0;
    *missing = false;
    while (i < COUNT(checks) && strcmp(checks[i].demuxer, d->file->iformat->name) != 0)
        i++;
    if (i == COUNT(checks) || !d->io)
        return GSIG_OK;

    ending *e = av_mallocz(sizeof(*e));
    if (!e)
        return host_fail_memory();
    const bool pipe = input_is_pipe(d->input);
    e->size = pipe ? d->input->position : d->input->size;
    gsig_status status = pipe ? GSIG_OK : host->peek(d->input, 0, e->head, sizeof(e->head));
    status = status ? status : demuxer_read_tail(d, e->tail);
    *missing = !status && !checks[i].is_whole(e);
    av_free(e);
    return status;
}
