#include "pipeline/stream/carrier.h"

#include "core/format.h"
#include "core/spill/queue.h"
#include "io/pcm.h"
#include "io/reader.h"
#include "io/recording/events.h"
#include "signal/op/op.h"

#include <gpusig/resample.h>

#include <math.h>
#include <pthread.h>

#define STEP_SAMPLES (1 << 14) /* samples split or merged at a time */

/* Frames that wait, so that events which crowd the end of the output can move back into them. */
#define HELD_FOR_FILE   (1 << 16)
#define HELD_FOR_STREAM 16

#define MOST_WAITING (1 << 24) /* events queued in a channel, if the output's length is not known */

struct carrier {
    const routing *routing;
    carrier_params params;
    int count;    /* carried channels */
    int *origins; /* each carried channel's index in the source */
    double ratio; /* input frames per output frame */
    int64_t step; /* frames */
    int64_t held; /* frames kept back */

    /* Owned by the splitting thread. */
    char *gathered;       /* a step of the carried channels, as they are stored */
    double *values;       /* `gathered` as doubles */
    int64_t read, rows;   /* frames so far, and the output's rows that have their nearest frame */
    pulse_keeper *pulses; /* by carried channel, if the rate changes */
    gsig_context *cpu;    /* NULL unless signals that are not filtered must follow a new rate */
    gsig_op *resampler;
    double *finite;    /* the latest finite value of each channel, which stands in for a gap */
    gsig_block output; /* the resampler's output */

    /* Owned by the merging thread. */
    spill_queue filtered;
    char *signals, *stored;    /* a step of the chain's output, and of the carried channels in its type */
    double *carried, *smooth;  /* a step from `nearest`, and from `resampled` */
    int64_t written, last_row; /* frames so far, and the last row of `carried` and `smooth` */
    bool ended;

    pthread_mutex_t lock;           /* guards the fields below */
    spill_queue nearest, resampled; /* the carried channels as doubles, at the output's rate */
    event_track *tracks;            /* by carried channel; NULL if the rate stays */
};

static const reader_channel *channel_at(const carrier *c, int index)
{
    return &c->routing->all.channels[c->origins[index]];
}

static size_t row_size(const carrier *c)
{
    return (size_t)c->count * sizeof(double);
}

static gsig_status start_resampler(carrier *c)
{
    TRY(gsig_context_create(&GSIG_CONTEXT_PARAMS(.device = "cpu"), &c->cpu));
    TRY(op_create(c->cpu, &op_resample, &GSIG_RESAMPLE_RATE_PARAMS(.rate = c->routing->output.rate),
                  &GSIG_FORMAT(.dtype = GSIG_FLOAT64, .channels = c->count, .rate = c->routing->input.rate),
                  &c->resampler));
    const int64_t capacity = gsig_op_max_output(c->resampler, c->step);
    c->output = GSIG_BLOCK(.data = malloc((size_t)capacity * row_size(c)), .capacity = capacity);
    c->finite = calloc(1, row_size(c));
    return c->output.data && c->finite ? GSIG_OK : fail_memory();
}

static gsig_status follow_rate(carrier *c)
{
    c->tracks = calloc((size_t)c->count, sizeof(*c->tracks));
    c->pulses = calloc((size_t)c->count, sizeof(*c->pulses));
    if (!c->tracks || !c->pulses)
        return fail_memory();
    bool any_signal = false;
    for (int i = 0; i < c->count; i++) {
        const reader_channel *channel = channel_at(c, i);
        c->tracks[i] = (event_track){ .rest = channel->rest, .spaced = true };
        any_signal |= channel->info.role == GSIG_ROLE_SIGNAL;
        if (channel->info.role == GSIG_ROLE_EVENT && c->ratio > 1)
            c->held = c->params.live ? HELD_FOR_STREAM : HELD_FOR_FILE;
    }
    return any_signal ? start_resampler(c) : GSIG_OK;
}

static gsig_status start(carrier *c)
{
    const routing *r = c->routing;
    if (!(c->origins = calloc((size_t)r->output.channels, sizeof(*c->origins))))
        return fail_memory();
    for (int i = 0; i < r->output.channels; i++)
        if (!r->channels[i].filtered)
            c->origins[c->count++] = r->channels[i].origin;

    const size_t step = (size_t)c->step, rows = step * row_size(c);
    if (!c->count)
        return GSIG_OK;
    c->gathered = malloc(rows);
    c->values = malloc(rows);
    c->signals = malloc(step * gsig_format_frame_size(&r->filtered));
    c->stored = malloc(rows);
    c->carried = malloc(rows);
    c->smooth = malloc(rows);
    if (!c->gathered || !c->values || !c->signals || !c->stored || !c->carried || !c->smooth)
        return fail_memory();
    return c->ratio == 1 ? GSIG_OK : follow_rate(c);
}

gsig_status carrier_create(const carrier_params *params, carrier **created)
{
    carrier *c = *created = calloc(1, sizeof(*c));
    if (!c)
        return fail_memory();
    pthread_mutex_init(&c->lock, NULL);
    const routing *r = c->routing = params->routing;
    c->params = *params;
    c->ratio = r->input.rate / r->output.rate;
    c->step = div_up(STEP_SAMPLES, r->all.format.channels);
    c->filtered.file.name = c->nearest.file.name = c->resampled.file.name = c->params.name;
    return start(c);
}

void carrier_destroy(carrier *c)
{
    if (!c)
        return;
    for (int i = 0; c->tracks && i < c->count; i++)
        events_free(&c->tracks[i]);
    gsig_op_destroy(c->resampler);
    gsig_context_destroy(c->cpu);
    spill_queue_free(&c->filtered);
    spill_queue_free(&c->nearest);
    spill_queue_free(&c->resampled);
    void *const buffers[] = { c->origins, c->gathered, c->values, c->finite, c->output.data, c->signals,
                              c->stored,  c->carried,  c->smooth, c->tracks, c->pulses };
    for (int i = 0; i < COUNT(buffers); i++)
        free(buffers[i]);
    pthread_mutex_destroy(&c->lock);
    free(c);
}

bool carrier_is_empty(const carrier *c)
{
    return !c->count;
}

static gsig_status fail_events(const carrier *c, int index)
{
    return fail_crowded(c->params.name, channel_title_of(&channel_at(c, index)->info, c->origins[index]).text);
}

static gsig_status track_events(carrier *c, int64_t frames)
{
    const int64_t most = c->params.length == GSIG_UNKNOWN ? MOST_WAITING : c->params.length;
    for (int i = 0; i < c->count; i++) {
        if (channel_at(c, i)->info.role != GSIG_ROLE_EVENT)
            continue;
        for (int64_t k = 0; k < frames; k++)
            TRY(events_sample(&c->tracks[i], (double)(c->read + k) / c->ratio, c->values[k * c->count + i]));
        if (events_waiting(&c->tracks[i]) > most)
            return fail_events(c, i);
    }
    return GSIG_OK;
}

/* Gives each output row's nearest frame the pulse, if there was one, of the frames since the row before. */
static void keep_pulses(carrier *c, int index, int64_t frames)
{
    for (int64_t k = 0, row = c->rows; k < frames; k++) {
        double *value = &c->values[k * c->count + index];
        pulse_offer(&c->pulses[index], *value);
        if (c->read + k == llround((double)row * c->ratio)) {
            *value = pulse_take(&c->pulses[index]);
            row++;
        }
    }
}

static gsig_status queue_values(carrier *c, int64_t frames)
{
    if (!c->tracks)
        return spill_queue_push(&c->nearest, c->values, (size_t)frames * row_size(c));
    for (int i = 0; i < c->count && c->ratio > 1; i++)
        if (channel_at(c, i)->analog)
            keep_pulses(c, i, frames);
    for (int64_t k; (k = llround((double)c->rows * c->ratio) - c->read) < frames; c->rows++)
        TRY(spill_queue_push(&c->nearest, c->values + k * c->count, row_size(c)));
    return track_events(c, frames);
}

/* Resamples `frames` of the carried values. Zero frames drains the resampler. */
static gsig_status resample(carrier *c, int64_t frames)
{
    for (int64_t i = 0; i < frames * c->count; i++) {
        double *latest = &c->finite[i % c->count];
        c->values[i] = *latest = isfinite(c->values[i]) ? c->values[i] : *latest;
    }
    TRY(frames ? gsig_op_process_host(c->resampler, &GSIG_BLOCK(.data = c->values, .frames = frames), &c->output)
               : gsig_op_drain_host(c->resampler, &c->output));
    pthread_mutex_lock(&c->lock);
    const gsig_status status = spill_queue_push(&c->resampled, c->output.data, (size_t)c->output.frames * row_size(c));
    pthread_mutex_unlock(&c->lock);
    return status;
}

static gsig_status split_off(carrier *c, const void *data, int64_t frames)
{
    const gsig_format *all = &c->routing->all.format;
    pcm_gather(c->gathered, data, all, frames, c->origins, c->count);
    pcm_encode(GSIG_SAMPLE_F64, c->values, all->dtype, c->gathered, (size_t)(frames * c->count));
    pthread_mutex_lock(&c->lock);
    const gsig_status status = queue_values(c, frames);
    pthread_mutex_unlock(&c->lock);
    c->read += frames;
    return status || !c->resampler ? status : resample(c, frames);
}

gsig_status carrier_split(carrier *c, const gsig_block *all, void *signals)
{
    const routing *r = c->routing;
    const size_t size = gsig_format_frame_size(&r->all.format);
    pcm_gather(signals, all->data, &r->all.format, all->frames, r->signals, r->input.channels);
    for (int64_t done = 0; c->count && done < all->frames; done += c->step)
        TRY(split_off(c, (const char *)all->data + (size_t)done * size, MIN(all->frames - done, c->step)));
    return GSIG_OK;
}

static int64_t rows_in(const spill_queue *b, size_t size)
{
    return (b->end - b->begin) / (int64_t)size;
}

/* Past the end of the queue, the last row repeats. `previous` is where the call before left its own last row. */
static gsig_status take_rows(spill_queue *b, size_t size, void *to, int64_t rows, const void *previous)
{
    const int64_t there = MIN(rows, rows_in(b, size));
    TRY(spill_queue_peek(b, to, (size_t)there * size));
    b->begin += there * (int64_t)size;
    for (int64_t i = there; i < rows; i++)
        memmove((char *)to + (size_t)i * size, i ? (char *)to + (size_t)(i - 1) * size : previous, size);
    return GSIG_OK;
}

static gsig_status take_carried(carrier *c, int64_t rows)
{
    TRY(take_rows(&c->nearest, row_size(c), c->carried, rows, c->carried + c->last_row * c->count));
    if (c->resampler)
        TRY(take_rows(&c->resampled, row_size(c), c->smooth, rows, c->smooth + c->last_row * c->count));
    c->last_row = rows - 1;
    for (int i = 0; c->tracks && i < c->count; i++) {
        const gsig_role role = channel_at(c, i)->info.role;
        for (int64_t k = i; k < rows * c->count; k += c->count) {
            if (role == GSIG_ROLE_EVENT)
                c->carried[k] = events_next(&c->tracks[i]);
            else if (role == GSIG_ROLE_SIGNAL && isfinite(c->carried[k]))
                c->carried[k] = c->smooth[k];
        }
    }
    return GSIG_OK;
}

/* In complex frames, a carried value is the real part, and the imaginary part stays zero. */
static void interleave(carrier *c, int64_t rows, char *to)
{
    const routing *r = c->routing;
    const gsig_sample_type type = pcm_sample_type(r->output.dtype);
    const size_t size = gsig_dtype_size(r->output.dtype), real = gsig_dtype_size(pcm_holder(type));
    pcm_encode(type, c->stored, GSIG_FLOAT64, c->carried, (size_t)(rows * c->count));
    const char *signal = c->signals, *carried = c->stored;
    memset(to, 0, (size_t)rows * gsig_format_frame_size(&r->output));
    for (int64_t k = 0; k < rows; k++) {
        for (int i = 0; i < r->output.channels; i++, to += size) {
            const char **from = r->channels[i].filtered ? &signal : &carried;
            const size_t taken = r->channels[i].filtered ? size : real;
            memcpy(to, *from, taken);
            *from += taken;
        }
    }
}

gsig_status carrier_add(carrier *c, const gsig_block *filtered)
{
    const size_t size = gsig_format_frame_size(&c->routing->filtered);
    return spill_queue_push(&c->filtered, filtered->data, (size_t)filtered->frames * size);
}

int64_t carrier_ready(carrier *c)
{
    int64_t rows = rows_in(&c->filtered, gsig_format_frame_size(&c->routing->filtered));
    if (c->ended || !rows)
        return rows;
    pthread_mutex_lock(&c->lock);
    rows = MIN(rows - c->held, rows_in(&c->nearest, row_size(c)));
    rows = c->resampler ? MIN(rows, rows_in(&c->resampled, row_size(c))) : rows;
    pthread_mutex_unlock(&c->lock);
    return MAX(rows, 0);
}

gsig_status carrier_merge(carrier *c, gsig_block *out)
{
    const routing *r = c->routing;
    const int64_t rows = MIN(carrier_ready(c), out->capacity);
    out->time = (double)c->written / r->output.rate;
    for (out->frames = 0; out->frames < rows;) {
        const int64_t step = MIN(rows - out->frames, c->step);
        TRY(take_rows(&c->filtered, gsig_format_frame_size(&r->filtered), c->signals, step, c->signals));
        pthread_mutex_lock(&c->lock);
        const gsig_status status = take_carried(c, step);
        pthread_mutex_unlock(&c->lock);
        TRY(status);
        interleave(c, step, (char *)out->data + (size_t)out->frames * gsig_format_frame_size(&r->output));
        out->frames += step;
        c->written += step;
    }
    return GSIG_OK;
}

gsig_status carrier_end(carrier *c)
{
    if (c->ended)
        return GSIG_OK;
    c->ended = true;
    for (bool more = c->resampler; more; more = c->output.frames)
        TRY(resample(c, 0));
    for (int i = 0; c->tracks && i < c->count; i++)
        if (!events_end(&c->tracks[i], c->written + carrier_ready(c)))
            return fail_events(c, i);
    return GSIG_OK;
}
