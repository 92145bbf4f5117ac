/* Chooses the length of an output's records. A signal's rate is its samples in a record over a duration of eight
 * characters, and a file is whole records, so the choice trades the rate's last digits against padding. */
#include "io/edf/plan.h"
#include "io/source/source.h"

#include <math.h>

#define MAX_NEW_RECORD  (8 << 20) /* bytes; EDFlib reads up to 10 MB */
#define MAX_NEW_SAMPLES 100000    /* samples of one signal per record */
#define FAIR_PADDING    512       /* frames of padding that are acceptable, however short the recording */
#define FAIR_OVERHEAD   (1 << 20) /* bytes of annotation signal that are acceptable, however short the recording */
#define EXACT_RATE      1e-14     /* relative */
#define SAME_RATE       1e-9
#define NEAR_RATE       1e-6

/* What a choice costs, from the most important down. A round rate is worth some padding; a measured rate has no last
 * digit to keep. */
enum {
    DRIFTS,       /* the last sample is over half a period off its time */
    LONG_PADDING, /* a second or more */
    BULKY,        /* the records are so short that their annotation signal outweighs the samples */
    INEXACT,
    PADDING, /* frames of padding */
    ERROR,   /* the relative error of the rate */
    UNLIKE,  /* the duration is not a multiple of the input's record duration */
    ODDNESS, /* the ratio of the duration to a second */
    COSTS
};

typedef struct record_cost {
    double of[COSTS];
} record_cost;

bool edf_is_whole(double samples)
{
    return fabs(samples - round(samples)) <= SAME_RATE * samples;
}

static bool is_cheaper(const record_cost *a, const record_cost *b)
{
    int i = 0;
    while (i < COSTS - 1 && a->of[i] == b->of[i])
        i++;
    return a->of[i] < b->of[i];
}

/* The value that edf_print_duration() would print. */
static double round_duration(double seconds)
{
    double unit = 1e6;
    while (unit > 1 && seconds * unit >= 1e7)
        unit /= 10;
    return round(seconds * unit) / unit;
}

static bool suits_every_rate(const edf_plan *p, double seconds)
{
    for (int i = 0; i < p->header.n_signals; i++)
        if (!edf_is_whole(p->slots[i].rate * seconds))
            return false;
    return true;
}

/* The cost of records of `n` of the first track's frames. A frame stands for `frame_size` bytes of all signals. */
static record_cost cost_of(const edf_plan *p, int64_t n, double rate, double frame_size)
{
    const int64_t frames = p->track_buffer.tracks->frames, records = div_up(frames, n), padding = records * n - frames;
    const double seconds = (double)n / rate, error = fmax(fabs(round_duration(seconds) / seconds - 1), EXACT_RATE);
    const double overhead = p->header.kind ? (double)records * (double)(EDF_TIME_SIZE + p->lists.longest) : 0;
    return (record_cost){ { [DRIFTS] = error * (double)frames > 0.5,
                            [LONG_PADDING] = (double)padding >= rate,
                            [BULKY] = overhead > fmax((double)frames * frame_size, FAIR_OVERHEAD),
                            [INEXACT] = error > EXACT_RATE || padding > MAX(frames / 10, FAIR_PADDING),
                            [PADDING] = (double)padding,
                            [ERROR] = error,
                            [UNLIKE] = p->from && !edf_is_whole(seconds / p->from->header.duration),
                            [ODDNESS] = fmax(seconds, 1 / seconds) } };
}

gsig_status edf_choose_record(edf_plan *p, const writer *w)
{
    edf_header *h = &p->header;
    const int64_t frames = p->track_buffer.tracks->frames;
    const double rate = w->parts->format.rate;
    double frame_size = 0;
    bool one_rate = true;
    for (const edf_slot *s = p->slots; s < p->slots + h->n_signals; s++) {
        frame_size += h->width * s->rate / rate;
        one_rate &= s->rate == rate || !s->rate;
    }

    const int64_t most = (int64_t)fmin(MAX_NEW_RECORD / frame_size, MAX_NEW_SAMPLES);
    record_cost best = { { INFINITY } };
    int64_t samples = 0;
    for (int64_t n = MAX(div_up(frames, EDF_MAX_NUMBER), 1); n <= most && (double)n / rate < EDF_MAX_NUMBER; n++) {
        const record_cost cost = cost_of(p, n, rate, frame_size);
        if (cost.of[ERROR] <= NEAR_RATE && is_cheaper(&cost, &best) &&
            (one_rate || suits_every_rate(p, (double)n / rate))) {
            best = cost;
            samples = n;
        }
    }
    if (!samples)
        return FAIL(GSIG_ERROR_UNSUPPORTED,
                    "%s: the format cannot express a rate of %.12g Hz%s; resample, or write .npy", w->name, rate,
                    one_rate ? "" : " together with the other signals' rates");

    h->duration = edf_print_duration(h->duration_text, (double)samples / rate);
    h->records = div_up(frames, samples);
    for (int i = 0; i < h->n_signals; i++)
        h->signals[i].samples = llround((double)samples * p->slots[i].rate / rate);
    if (frames && best.of[ERROR] > SAME_RATE)
        source_warn(w->origin, "%s gives the rate of %.12g Hz as %.12g", w->name, rate, (double)samples / h->duration);
    return GSIG_OK;
}
