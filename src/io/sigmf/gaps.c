#include "io/sigmf/gaps.h"

#include "core/format.h"
#include "io/sigmf/files.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

/* Gaps are filled if together they have no more samples than FILLED_SAMPLES, or than FILLED_RATIO times the data. */
#define FILLED_SAMPLES 0x1p26
#define FILLED_RATIO   16

static bool is_sigmf(const char *path)
{
    const char *extension = path ? extension_of(path) : NULL;
    return extension && (sigmf_half_of(path) || !strcasecmp(extension, "sigmf"));
}

/* Counts the gaps whose `stored`, or else whose `end`, is at or before `frame`. */
static size_t count_before(const sigmf_gaps *gaps, int64_t frame, bool stored)
{
    size_t low = 0;
    for (size_t high = gaps->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if ((stored ? gaps->list[middle].stored : gaps->list[middle].end) <= frame)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The frames in the first `count` gaps. */
static int64_t frames_in(const sigmf_gaps *gaps, size_t count)
{
    return count ? gaps->list[count - 1].end - gaps->list[count - 1].stored : 0;
}

int64_t sigmf_gaps_locate(const sigmf_gaps *gaps, int64_t frame, int64_t *frames)
{
    const size_t passed = count_before(gaps, frame, false);
    const bool inside = passed < gaps->count && frame >= gaps->list[passed].begin;
    if (passed < gaps->count)
        *frames = MIN(*frames, (inside ? gaps->list[passed].end : gaps->list[passed].begin) - frame);
    return inside ? -1 : frame - frames_in(gaps, passed);
}

/* Moves a capture or an annotation past the gaps before it. A `count` that is not 0 grows by the gaps that it spans. */
static gsig_status move(const sigmf_gaps *gaps, json_t *object, int64_t first_index, int64_t count)
{
    const int64_t start = sigmf_count(object, "core:sample_start");
    const int64_t before = frames_in(gaps, count_before(gaps, start - first_index, true));
    const int64_t within = frames_in(gaps, count_before(gaps, start - first_index + count - 1, true)) - before;
    if (json_object_set_new(object, "core:sample_start", json_integer(start + before)) ||
        (count && json_object_set_new(object, "core:sample_count", json_integer(count + within))))
        return fail_memory();
    return GSIG_OK;
}

static gsig_status insert(reader *r, json_t *meta, const sigmf_gaps *gaps)
{
    const json_t *captures = json_object_get(meta, "captures"), *notes = json_object_get(meta, "annotations");
    const int64_t first_index = sigmf_first_index(meta);
    for (size_t i = 0; i < json_array_size(notes); i++) {
        json_t *note = json_array_get(notes, i);
        TRY(move(gaps, note, first_index, sigmf_annotation_frames(r, meta, note)));
    }
    for (size_t i = 1; i < json_array_size(captures); i++)
        TRY(move(gaps, json_array_get(captures, i), first_index, 0));
    r->format.length += frames_in(gaps, gaps->count);
    if (dtype_is_pcm(r->format.dtype))
        r->format.dtype = r->bits > 24 ? GSIG_FLOAT64 : GSIG_FLOAT32;
    r->uncompressed = false;
    r->frames_from = "the data's size and the gaps between captures";
    reader_warn(r, "time jumps between captures; each gap is read as NaN");
    return GSIG_OK;
}

/* Joins the captures with no gap, or refuses to, where breaks run backwards or are too long to fill. */
static gsig_status close_up(reader *r)
{
    if (r->params.output && r->params.rate == GSIG_AUTO)
        return FAIL(GSIG_ERROR_DATA,
                    "%s: time jumps between captures, backwards or too far to fill with NaN; write .sigmf, "
                    "which keeps the captures, or give `rate` to join them with no gap",
                    r->input.name);
    reader_warn(r, "time jumps between captures, backwards or too far to fill with NaN; they are read as one "
                   "signal, with no gap");
    return GSIG_OK;
}

gsig_status sigmf_gaps_find(reader *r, json_t *meta, sigmf_gaps *gaps)
{
    const json_t *captures = json_object_get(meta, "captures");
    if (json_array_size(captures) < 2 || is_sigmf(r->params.output))
        return GSIG_OK;
    if (!(gaps->list = calloc(json_array_size(captures), sizeof(*gaps->list))))
        return fail_memory();

    const double most =
        fmin(fmax(FILLED_SAMPLES / r->format.channels, FILLED_RATIO * (double)r->format.length), 0x1p52);
    for (size_t i = 1; i < json_array_size(captures); i++) {
        const json_t *capture = json_array_get(captures, i);
        const double missing = sigmf_frames_missing(json_array_get(captures, i - 1), capture, r->format.rate);
        const int64_t stored = sigmf_count(capture, "core:sample_start") - sigmf_first_index(meta);
        const int64_t filled = frames_in(gaps, gaps->count);
        if (missing == 0 || stored >= r->format.length)
            continue;
        if (missing < 0 || (double)filled + missing > most) {
            gaps->count = 0;
            return close_up(r);
        }
        gaps->list[gaps->count++] = (sigmf_gap){ stored, stored + filled, stored + filled + (int64_t)missing };
    }
    return gaps->count ? insert(r, meta, gaps) : GSIG_OK;
}
