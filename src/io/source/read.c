/* Reading, looking ahead and seeking, the same for every format. */
#include "core/format.h"
#include "io/pcm.h"
#include "io/source/state.h"

#include <inttypes.h>

static gsig_status check_usable(const gsig_source *s)
{
    TRY(input_check(&s->reader.input));
    return failure_raise(&s->failure);
}

static void reach_end(gsig_source *s)
{
    if (s->decoded < (s->info.length_exact ? s->format.length : s->reader.promised))
        reader_warn_truncated(&s->reader, s->format.length, s->decoded);
    s->ended = s->info.length_exact = true;
    s->format.length = s->decoded;
}

/* Decodes `frames` of the reader's frames, or fewer at the end. With no `data`, drops them. */
static gsig_status decode(gsig_source *s, char *data, int64_t frames)
{
    const int64_t most = data ? frames : s->scratch_frames;
    while (frames && !s->ended) {
        int64_t got = 0;
        TRY(failure_save(&s->failure, source_call_read(s, data ? data : s->scratch, MIN(frames, most), &got)));
        if (data)
            data += (size_t)got * gsig_format_frame_size(&s->reader.format);
        s->decoded += got;
        frames -= got;
        if (!got)
            reach_end(s);
    }
    return GSIG_OK;
}

static void drop_ahead(gsig_source *s)
{
    free(s->ahead);
    s->ahead = NULL;
    s->n_ahead = 0;
}

gsig_status source_read_all(gsig_source *s, void *data, int64_t frames, int64_t *got)
{
    *got = 0;
    TRY(check_usable(s));
    const size_t size = gsig_format_frame_size(&s->reader.format);
    const int64_t waiting = s->decoded - s->position, held = MIN(waiting, frames);
    if (held)
        memcpy(data, s->ahead + (size_t)(s->n_ahead - waiting) * size, (size_t)held * size);
    if (held < frames) {
        drop_ahead(s);
        TRY(decode(s, (char *)data + (size_t)held * size, frames - held));
    }
    *got = MIN(s->decoded - s->position, frames);
    s->position += *got;
    return GSIG_OK;
}

gsig_status gsig_source_read(gsig_source *s, gsig_block *block)
{
    TRY(block_check_empty(block, &s->format));
    block->frames = 0;
    block->time = (double)s->position / s->format.rate;
    if (s->format.channels == s->n_channels)
        return source_read_all(s, block->data, block->capacity, &block->frames);

    int64_t done = 0, got;
    do {
        TRY(source_read_all(s, s->scratch, MIN(block->capacity - done, s->scratch_frames), &got));
        pcm_gather((char *)block->data + (size_t)done * gsig_format_frame_size(&s->format), s->scratch,
                   &s->reader.format, got, s->picks, s->format.channels);
        done += got;
    } while (got && done < block->capacity);
    block->frames = done;
    return GSIG_OK;
}

gsig_status source_decode_ahead(gsig_source *s, int64_t frames)
{
    const size_t size = gsig_format_frame_size(&s->reader.format);
    const int64_t before = s->decoded;
    char *ahead = realloc(s->ahead, (size_t)(s->n_ahead + frames) * size);
    if (!ahead)
        return fail_memory();
    s->ahead = ahead;
    TRY(decode(s, ahead + (size_t)s->n_ahead * size, frames));
    s->n_ahead += s->decoded - before;
    return GSIG_OK;
}

gsig_status gsig_source_look_ahead(gsig_source *s, size_t bytes)
{
    TRY(check_usable(s));
    const int64_t wanted = (int64_t)(bytes / gsig_format_frame_size(&s->reader.format));
    while (!s->info.length_exact && s->decoded - s->position < wanted) {
        const int64_t step = MAX(s->n_ahead, s->scratch_frames);
        TRY(source_decode_ahead(s, MIN(step, wanted - (s->decoded - s->position))));
    }
    return GSIG_OK;
}

static gsig_status start_again(gsig_source *s)
{
    const gsig_format *format = &s->reader.format, before = *format;
    TRY(source_open_reader(s, s->cls));
    if (!s->reader.container[0] || format->dtype != before.dtype || format->channels != before.channels)
        return fail_changed(s->reader.input.name);
    return GSIG_OK;
}

static gsig_status move_reader(gsig_source *s, int64_t frame)
{
    s->ended = false;
    TRY(source_call_seek(s, frame));
    if (s->decoded > frame) {
        TRY(start_again(s));
        TRY(source_call_seek(s, frame));
    }
    return decode(s, NULL, frame - s->decoded);
}

gsig_status gsig_source_seek(gsig_source *s, int64_t frame)
{
    TRY(check_usable(s));
    if (frame < 0)
        return FAIL(GSIG_ERROR_INVALID, "%s: cannot seek to frame %" PRId64, s->reader.input.name, frame);
    if (s->info.length_exact)
        frame = MIN(frame, s->format.length);
    if (frame < s->position && !s->info.seekable)
        return FAIL(GSIG_ERROR_UNSUPPORTED, "%s: a pipe cannot go back from frame %" PRId64 " to %" PRId64,
                    s->reader.input.name, s->position, frame);

    if (frame < s->decoded - s->n_ahead || frame > s->decoded) {
        drop_ahead(s);
        TRY(failure_save(&s->failure, move_reader(s, frame)));
    }
    s->position = MIN(frame, s->decoded);
    return GSIG_OK;
}

gsig_status source_read_in_place(gsig_source *s, gsig_block *block)
{
    const int64_t first = s->position;
    TRY(gsig_source_seek(s, first + block->capacity));
    block->data = (char *)s->reader.memory + (size_t)first * gsig_format_frame_size(&s->format);
    block->frames = s->position - first;
    block->time = (double)first / s->format.rate;
    return GSIG_OK;
}
