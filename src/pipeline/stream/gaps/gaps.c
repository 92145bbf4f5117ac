/* Finds gaps. A gap takes its place in the filler's queue when it opens, and is completed there when it closes; until
 * then, the frames from its beginning on are held. When the filler interpolates a gap, it adds the gap to the
 * restorer's queue, counted in output frames. */
#include "pipeline/stream/gaps/gaps.h"

#include "core/format.h"
#include "pipeline/stream/gaps/interpolate.h"

#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define RUN   1024  /* values checked for NaN and Inf at a time */
#define SLACK 1e-6L /* of a frame, for rates that are not exact in binary */

typedef struct open_gap {
    gap_span line;
    int64_t place; /* in the filler's queue */
    bool open;
} open_gap;

/* Held frames that are missing in every channel, and so are not stored. */
typedef struct blank {
    int64_t begin, end;
} blank;

struct gsig_gaps {
    gsig_gaps_info info;
    char *name;
    gsig_format format;
    size_t frame_size;
    bool floating, ended;
    double origin;    /* the first frame's time */
    int64_t scanned;  /* frames */
    char *last_frame; /* the last frame scanned */
    open_gap *latest; /* the latest gap in each channel */
    int n_open;
    spill_queue held, blanks; /* frames, and the blanks among them */
    interpolator filler;
    pthread_mutex_t lock; /* guards the restorer */
    interpolator restorer;
    bool mixed;        /* every channel of the output gets every gap */
    int64_t mixed_end; /* if `mixed`, the end of the gaps so far, in output frames */
};

static bool interpolates(const gsig_gaps *g)
{
    return g->floating && (g->info.nan == GSIG_NAN_KEEP || g->info.nan == GSIG_NAN_INTERP);
}

static bool restores(const gsig_gaps *g)
{
    return g->floating && g->info.nan == GSIG_NAN_KEEP;
}

/* Adding 1 to an exponent of all ones carries into the sign, and that vectorises where isfinite() does not. */
bool samples_are_finite(gsig_dtype dtype, const void *samples, int64_t count)
{
    const char *data = samples;
    const size_t size = (size_t)count * gsig_dtype_size(dtype);
    const bool wide = dtype_is_double(dtype);
    const uint64_t exponents = wide ? 0x7FF0000000000000 : 0x7F8000007F800000;
    const uint64_t ones = exponents & ~(exponents << 1), signs = exponents + ones;
    uint64_t carries = 0, word;
    for (size_t i = 0; i < size / 8; i++) {
        memcpy(&word, data + 8 * i, 8);
        carries |= (word & exponents) + ones;
    }
    return !(carries & signs) && (size % 8 == 0 || isfinite(*(const float *)(data + size - 4)));
}

/* False if the sample is missing. */
static bool read_sample(const gsig_gaps *g, const char *frame, int channel, double value[2])
{
    const int parts = 1 + dtype_is_complex(g->format.dtype);
    value[1] = 0;
    for (int part = 0, i = channel * parts; part < parts; part++, i++)
        value[part] = dtype_is_double(g->format.dtype) ? ((const double *)frame)[i] : ((const float *)frame)[i];
    return isfinite(value[0]) && isfinite(value[1]);
}

static gsig_status begin_gap(gsig_gaps *g, int channel, const char *previous)
{
    if (!g->info.count++) {
        g->info.first_frame = llround(g->origin * g->format.rate) + g->scanned;
        g->info.first_channel = channel;
    }
    if (g->info.nan == GSIG_NAN_ERROR)
        return FAIL(GSIG_ERROR_DATA, "%s: channel %d is NaN or infinite at frame %" PRId64, g->name, channel + 1,
                    g->info.first_frame);

    open_gap *gap = &g->latest[channel];
    *gap =
        (open_gap){ .line = { .channel = channel, .begin = g->scanned }, .place = g->filler.waiting.end, .open = true };
    read_sample(g, previous, channel, gap->line.before);
    g->n_open++;
    return interpolates(g) ? spill_queue_push(&g->filler.waiting, &gap->line, sizeof(gap->line)) : GSIG_OK;
}

static gsig_status end_gap(gsig_gaps *g, open_gap *gap, const double after[2])
{
    gap_span *line = &gap->line;
    line->end = g->scanned;
    for (int part = 0; part < 2; part++) {
        line->after[part] = after[part];
        line->before[part] = line->begin ? line->before[part] : after[part];
    }
    gap->open = false;
    g->n_open--;
    return interpolates(g) ? spill_queue_patch(&g->filler.waiting, gap->place, line, sizeof(*line)) : GSIG_OK;
}

static gsig_status scan_frame(gsig_gaps *g, char *frame, const char *previous)
{
    const size_t size = gsig_dtype_size(g->format.dtype);
    for (int c = 0; c < g->format.channels; c++) {
        double value[2];
        const bool missing = !read_sample(g, frame, c, value);
        if (missing != g->latest[c].open)
            TRY(missing ? begin_gap(g, c, previous) : end_gap(g, &g->latest[c], value));
        if (missing && g->info.nan == GSIG_NAN_ZERO)
            memset(frame + (size_t)c * size, 0, size);
        g->info.samples += missing;
    }
    g->scanned++;
    return GSIG_OK;
}

static gsig_status scan(gsig_gaps *g, gsig_block *block)
{
    const size_t size = g->frame_size;
    const int64_t run = div_up(RUN, g->format.channels);
    char *data = block->data;
    for (int64_t first = 0; first < block->frames; first += run) {
        const int64_t frames = MIN(run, block->frames - first);
        char *begin = data + (size_t)first * size, *end = begin + (size_t)frames * size;
        if (!g->n_open && samples_are_finite(g->format.dtype, begin, frames * g->format.channels))
            g->scanned += frames;
        else
            for (char *frame = begin; frame < end; frame += size)
                TRY(scan_frame(g, frame, frame == data ? g->last_frame : frame - size));
    }
    if (block->frames)
        memcpy(g->last_frame, data + (size_t)(block->frames - 1) * size, size);
    return GSIG_OK;
}

int64_t gaps_ready(const gsig_gaps *g)
{
    if (!interpolates(g))
        return 0;
    int64_t end = g->scanned;
    for (int c = 0; g->n_open && c < g->format.channels; c++)
        if (g->latest[c].open)
            end = MIN(end, g->latest[c].line.begin);
    return end - g->filler.position;
}

/* Fills the block with held frames. A blank's frames are left unwritten, since the filler overwrites them. */
static gsig_status take_held(gsig_gaps *g, gsig_block *block)
{
    for (int64_t done = 0, count; done < block->frames; done += count) {
        const int64_t frame = g->filler.position + done;
        blank next = { INT64_MAX, INT64_MAX };
        if (g->blanks.begin < g->blanks.end)
            TRY(spill_queue_peek(&g->blanks, &next, sizeof(next)));
        count = MIN(block->frames - done, (frame < next.begin ? next.begin : next.end) - frame);
        if (frame < next.begin) {
            TRY(spill_queue_peek(&g->held, (char *)block->data + (size_t)done * g->frame_size,
                                 (size_t)count * g->frame_size));
            g->held.begin += count * (int64_t)g->frame_size;
        } else if (frame + count == next.end) {
            g->blanks.begin += sizeof(next);
        }
    }
    return GSIG_OK;
}

/* Leaves the frames that are ready in the block, and holds the rest. */
static gsig_status exchange(gsig_gaps *g, gsig_block *block, bool all_missing)
{
    const int64_t first = g->scanned - block->frames;
    const bool in_place = g->filler.position == first;
    const int64_t frames = MIN(gaps_ready(g), MAX(block->capacity, block->frames));
    const size_t stay = in_place ? (size_t)frames * g->frame_size : 0;
    if (block->frames && all_missing)
        TRY(spill_queue_push(&g->blanks, &(blank){ first, g->scanned }, sizeof(blank)));
    else if (block->frames)
        TRY(spill_queue_push(&g->held, (char *)block->data + stay, (size_t)block->frames * g->frame_size - stay));
    block->frames = frames;
    return in_place ? GSIG_OK : take_held(g, block);
}

static gsig_status pass_to_restorer(void *user, const gap_span *line)
{
    gsig_gaps *g = user;
    const long double ratio = (long double)g->restorer.format.rate / g->format.rate;
    const int in = g->format.channels, out = g->restorer.format.channels;
    const bool mixed = g->mixed || out % in;
    const int spread = mixed ? out : out / in; /* output channels per input channel, as from a channelizer */
    gap_span gap = { .channel = mixed ? 0 : line->channel * spread, .before = { NAN, NAN }, .after = { NAN, NAN } };
    gap.begin = (int64_t)(line->begin * ratio + SLACK);
    gap.end = MAX((int64_t)(line->end * ratio + 1 - SLACK), gap.begin + 1);
    if (mixed) /* the restorer keeps only a channel's latest gap, so it must cover the gaps it overlaps */
        gap.end = g->mixed_end = MAX(gap.end, g->mixed_end);

    gsig_status status = GSIG_OK;
    pthread_mutex_lock(&g->lock);
    for (int i = 0; !status && i < spread; i++, gap.channel++)
        status = spill_queue_push(&g->restorer.waiting, &gap, sizeof(gap));
    pthread_mutex_unlock(&g->lock);
    return status;
}

gsig_status gsig_gaps_fill(gsig_gaps *g, gsig_block *block)
{
    TRY(block_check_full(block, &g->format));
    TRY(block_check_empty(block, &g->format));
    if (g->ended && block->frames)
        return FAIL(GSIG_ERROR_INVALID, "%s: frames came after the end", g->name);
    if (!g->scanned)
        g->origin = block->time;
    const int64_t missing = g->info.samples;
    if (g->floating)
        TRY(scan(g, block));
    if (!interpolates(g))
        return GSIG_OK;

    TRY(exchange(g, block, g->info.samples - missing == block->frames * g->format.channels));
    block->time = g->origin + (double)g->filler.position / g->format.rate;
    return interpolator_apply(&g->filler, block, g->info.nan == GSIG_NAN_KEEP ? pass_to_restorer : NULL, g);
}

gsig_status gsig_gaps_end(gsig_gaps *g)
{
    g->ended = true;
    for (open_gap *gap = g->latest; g->n_open; gap++)
        if (gap->open)
            TRY(end_gap(g, gap, gap->line.before));
    return GSIG_OK;
}

gsig_status gsig_gaps_restore(gsig_gaps *g, gsig_block *block)
{
    if (!restores(g))
        return GSIG_OK;
    TRY(block_check_full(block, &g->restorer.format));
    pthread_mutex_lock(&g->lock);
    const gsig_status status = interpolator_apply(&g->restorer, block, NULL, NULL);
    pthread_mutex_unlock(&g->lock);
    return status;
}

bool gaps_hold_nothing(const gsig_gaps *g)
{
    return !g->n_open && !gaps_ready(g);
}

void gaps_skip_input(gsig_gaps *g, const gsig_block *block, const void *last_frame)
{
    if (!g->scanned)
        g->origin = block->time;
    g->filler.position = g->scanned += block->frames;
    memcpy(g->last_frame, last_frame, g->frame_size);
}

bool gaps_skip_output(gsig_gaps *g, int64_t frames)
{
    return !frames || !restores(g) || interpolator_skip(&g->restorer, frames);
}

void gaps_reset(gsig_gaps *g)
{
    g->info = (gsig_gaps_info){ .nan = g->info.nan };
    g->ended = false;
    g->scanned = g->mixed_end = g->n_open = 0;
    memset(g->last_frame, 0, g->frame_size);
    memset(g->latest, 0, (size_t)g->format.channels * sizeof(*g->latest));
    g->held.begin = g->held.end;
    g->blanks.begin = g->blanks.end;
    interpolator_reset(&g->filler);
    if (restores(g))
        interpolator_reset(&g->restorer);
}

const gsig_gaps_info *gsig_gaps_describe(const gsig_gaps *g)
{
    return &g->info;
}

static gsig_status take_format(gsig_format *format, const gsig_format *given)
{
    TRY(format_import(format, given));
    if (format->media != GSIG_MEDIA_SAMPLES || format_is_planar(format))
        return FAIL(GSIG_ERROR_INVALID, "gaps are found in, and put back into, interleaved samples only");
    return GSIG_OK;
}

static gsig_status prepare_restorer(gsig_gaps *g, const gsig_format *given)
{
    gsig_format output;
    TRY(take_format(&output, given));
    if (dtype_is_pcm(output.dtype))
        return FAIL(GSIG_ERROR_INVALID, "to keep gaps, the output must be floating point");
    return interpolator_init(&g->restorer, &output, g->name);
}

static gsig_status prepare(gsig_gaps *g, const gsig_gaps_params *params)
{
    if ((unsigned)params->nan > GSIG_NAN_PASS)
        return FAIL(GSIG_ERROR_INVALID, "unknown policy for NaN (%d)", params->nan);
    TRY(take_format(&g->format, params->input));
    g->info.nan = params->nan;
    g->mixed = params->mixed;
    g->floating = !dtype_is_pcm(g->format.dtype);
    g->frame_size = gsig_format_frame_size(&g->format);
    g->held.file.name = g->blanks.file.name = g->name = strdup(params->name ? params->name : "input");
    g->last_frame = calloc(1, g->frame_size);
    g->latest = calloc((size_t)g->format.channels, sizeof(*g->latest));
    if (!g->name || !g->last_frame || !g->latest)
        return fail_memory();
    TRY(interpolator_init(&g->filler, &g->format, g->name));
    return restores(g) ? prepare_restorer(g, params->output) : GSIG_OK;
}

gsig_status gsig_gaps_create(const gsig_gaps_params *given, gsig_gaps **gaps)
{
    gsig_gaps_params params = GSIG_GAPS_PARAMS();
    *gaps = NULL;
    TRY(params_import(&params, given, "gsig_gaps_params"));
    gsig_gaps *g = calloc(1, sizeof(*g));
    if (!g)
        return fail_memory();
    pthread_mutex_init(&g->lock, NULL);

    const gsig_status status = prepare(g, &params);
    if (status)
        gsig_gaps_destroy(g);
    else
        *gaps = g;
    return status;
}

void gsig_gaps_destroy(gsig_gaps *g)
{
    if (!g)
        return;
    interpolator_free(&g->restorer);
    interpolator_free(&g->filler);
    spill_queue_free(&g->held);
    spill_queue_free(&g->blanks);
    pthread_mutex_destroy(&g->lock);
    free(g->latest);
    free(g->last_frame);
    free(g->name);
    free(g);
}
