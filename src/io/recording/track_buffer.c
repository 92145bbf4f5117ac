/* In the file, a part is a row of chunks, and a chunk holds one channel after another. */
#include "io/recording/track_buffer.h"

#include "io/recording/parts.h"
#include "io/source/source.h"

#include <math.h>
#include <stdlib.h>

#define HELD_SAMPLES     (1 << 19) /* samples in memory, over all tracks */
#define MAX_CHUNK_FRAMES 32760     /* off a power of two, so that tracks do not compete for cache sets */
#define MIN_HOLE         256       /* frames of NaN that are stored before the rest become a hole */

static void describe_tracks(const track_buffer *tb, const writer_part *part, track *tracks)
{
    static const writer_channel nameless = { .info = { .name = "", .unit = "" }, .filtered = true };
    for (int c = 0; c < part->format.channels; c++) {
        track *t = &tracks[c];
        *t = (track){ .low = INFINITY,
                      .high = -INFINITY,
                      .part = part,
                      .channel = part->channels ? part->channels[c] : nameless,
                      .values = tb->values + (t - tb->tracks) * tb->chunk_frames };
        if (part->channels)
            t->rest = source_all_channels(part->like).channels[t->channel.origin].rest;
    }
}

gsig_status track_buffer_open(track_buffer *tb, const writer *w)
{
    tb->file.name = w->name;
    tb->first_track = calloc((size_t)w->n_parts + 1, sizeof(*tb->first_track));
    if (!tb->first_track)
        return fail_memory();
    for (int part = 0; part < w->n_parts; part++)
        tb->first_track[part + 1] = tb->first_track[part] + w->parts[part].format.channels;
    tb->n_tracks = tb->first_track[w->n_parts];
    if (tb->n_tracks < 1 || tb->n_tracks > MAX_SIGNALS)
        return FAIL(GSIG_ERROR_UNSUPPORTED, "%s: %d signals; this format is written with at most %d", w->name,
                    tb->n_tracks, MAX_SIGNALS);

    tb->chunk_frames = MIN(HELD_SAMPLES / tb->n_tracks, MAX_CHUNK_FRAMES);
    tb->tracks = calloc((size_t)tb->n_tracks, sizeof(*tb->tracks));
    tb->values = calloc((size_t)(tb->n_tracks * tb->chunk_frames), sizeof(*tb->values));
    if (!tb->tracks || !tb->values)
        return fail_memory();
    for (int part = 0; part < w->n_parts; part++)
        describe_tracks(tb, &w->parts[part], track_buffer_track(tb, part, 0));
    return GSIG_OK;
}

void track_buffer_close(track_buffer *tb)
{
    spill_file_close(&tb->file);
    free(tb->first_track);
    free(tb->tracks);
    free(tb->values);
    free(tb->holes);
}

track *track_buffer_find(const track_buffer *tb, const writer *w, const file_signal *signal)
{
    const int part = signal->part - source_params(w->parts->like)->part;
    if (signal->part == NO_PART || part < 0 || part >= w->n_parts)
        return NULL;
    for (track *t = track_buffer_track(tb, part, 0); t < track_buffer_track(tb, part + 1, 0); t++)
        if (t->channel.origin == signal->channel)
            return t;
    return NULL;
}

/* Stores the chunks that `count` neighbouring tracks hold. */
static gsig_status store(track_buffer *tb, const track *t, int count)
{
    const size_t size = (size_t)(count * tb->chunk_frames) * sizeof(double);
    return spill_file_write(&tb->file, t->origin + t->chunk * t->stride, t->values, size);
}

static gsig_status next_chunk(track_buffer *tb, track *tracks, int channels)
{
    const int64_t size = tb->chunk_frames * (int64_t)sizeof(double);
    for (int c = 0; c < channels && !tracks->chunk; c++) {
        tracks[c].origin = tb->size + c * size;
        tracks[c].stride = channels * size;
    }
    tb->size = tracks->origin + (tracks->chunk + 2) * tracks->stride; /* with room for the new chunk */
    TRY(store(tb, tracks, channels));
    for (int c = 0; c < channels; c++)
        tracks[c].chunk++;
    return GSIG_OK;
}

static void append(track *t, double *to, const double *from, int64_t frames, int stride)
{
    double low = t->low, high = t->high;
    bool has_nan = t->has_nan;
    for (int64_t i = 0; i < frames; i++) {
        const double value = from[i * stride];
        to[i] = value;
        low = MIN(value, low);
        high = MAX(value, high);
        has_nan |= isnan(value);
    }
    t->low = low;
    t->high = high;
    t->has_nan = has_nan;
    t->frames += frames;
    t->stored += frames;
}

static gsig_status keep(track_buffer *tb, track *tracks, int channels, const double *data, int64_t count)
{
    for (int64_t left = count; left;) {
        if (tracks->stored == (tracks->chunk + 1) * tb->chunk_frames)
            TRY(next_chunk(tb, tracks, channels));
        const int64_t held = tracks->stored - tracks->chunk * tb->chunk_frames;
        const int64_t frames = MIN(left, tb->chunk_frames - held);
        for (int c = 0; c < channels; c++)
            append(&tracks[c], tracks[c].values + held, data + c, frames, channels);
        data += frames * channels;
        left -= frames;
    }
    return GSIG_OK;
}

gsig_status track_buffer_skip(track_buffer *tb, int part, int64_t frames)
{
    track *const first = track_buffer_track(tb, part, 0), *const end = track_buffer_track(tb, part + 1, 0);
    const bool fresh = !first->n_holes || tb->holes[tb->n_holes - 1].end != first->frames;
    if (fresh) {
        hole *more = grow(tb->holes, tb->n_holes, sizeof(*more));
        if (!more)
            return fail_memory();
        tb->holes = more;
        tb->holes[tb->n_holes++] = (hole){ first->frames, first->frames, first->stored };
    }
    tb->holes[tb->n_holes - 1].end += frames;
    for (track *t = first; t < end; t++) {
        t->frames += frames;
        t->n_holes += fresh;
        t->first_hole = tb->n_holes - t->n_holes;
    }
    return GSIG_OK;
}

static bool is_blank(const double *frame, int channels)
{
    for (int c = 0; c < channels; c++)
        if (!isnan(frame[c]))
            return false;
    return true;
}

gsig_status track_buffer_write(track_buffer *tb, int part, const double *data, size_t count)
{
    track *tracks = track_buffer_track(tb, part, 0);
    const int channels = tb->first_track[part + 1] - tb->first_track[part];
    if (!tracks->frames)
        tb->blank = 0;
    for (const double *end = data + count, *at = data; at < end; data = at) {
        for (; at < end && tb->blank < MIN_HOLE; at += channels)
            tb->blank = is_blank(at, channels) ? tb->blank + 1 : 0;
        TRY(keep(tb, tracks, channels, data, (at - data) / channels));
        for (data = at; at < end && is_blank(at, channels);)
            at += channels;
        if (at > data)
            TRY(track_buffer_skip(tb, part, (at - data) / channels));
        if (at < end)
            tb->blank = 0;
    }
    return GSIG_OK;
}

gsig_status track_buffer_end(track_buffer *tb)
{
    for (int i = 0; i < tb->n_tracks; i++)
        if (tb->tracks[i].chunk)
            TRY(store(tb, &tb->tracks[i], 1));
    return GSIG_OK;
}

/* The track's first hole that ends after the frame; NULL if there is none. */
static const hole *next_hole(const track_buffer *tb, const track *t, int64_t frame)
{
    int64_t low = 0;
    for (int64_t high = t->n_holes; low < high;) {
        const int64_t middle = (low + high) / 2;
        if (tb->holes[t->first_hole + middle].end > frame)
            high = middle;
        else
            low = middle + 1;
    }
    return low < t->n_holes ? &tb->holes[t->first_hole + low] : NULL;
}

gsig_status track_buffer_read(const track_buffer *tb, track *t, int64_t frame, const double **values, int64_t *count)
{
    const hole *next = next_hole(tb, t, frame);
    *values = NULL;
    *count = !next ? t->frames - frame : (frame < next->begin ? next->begin : next->end) - frame;
    if (next && frame >= next->begin)
        return GSIG_OK;

    const int64_t index = (next ? next->stored : t->stored) - *count;
    const int64_t chunk = index / tb->chunk_frames, skip = index % tb->chunk_frames;
    const size_t size = (size_t)tb->chunk_frames * sizeof(double);
    if (chunk != t->chunk)
        TRY(spill_file_read(&tb->file, t->origin + chunk * t->stride, t->values, size));
    t->chunk = chunk;
    *values = t->values + skip;
    *count = MIN(tb->chunk_frames - skip, *count);
    return GSIG_OK;
}
