#include "signal/sonogram/layout.h"
#include "signal/spectral/short_time.h"

/* Sizes are chosen for a picture of this size, whatever the real size, so that resizing it shows the same thing. */
#define NOMINAL_WIDTH  1024.0
#define NOMINAL_HEIGHT 512.0

#define LOG_RANGE     1000.0 /* the ratio of the top frequency to the bottom, by default */
#define MIN_WINDOW    32.0
#define MAX_AUTO_NFFT 1048576.0
/* Bins across a zoom, if the clip is long enough: resolves 50 and 60 Hz within 0 to 200 Hz. */
#define MIN_BINS_ACROSS 64.0
#define MAX_PADDING     2.0
#define BROAD_SHARE     50 /* a window longer than 1 / BROAD_SHARE of the span is broad */
#define MAX_OVERLAP     16 /* past this many windows over a sample, interpolating looks the same */

static gsig_status choose_span(const gsig_sonogram_params *params, const gsig_format *input, sonogram_span *span)
{
    const double rate = input->rate;
    const bool paced = params->pixels_per_second != GSIG_AUTO;
    const double seconds = fmin(params->duration == GSIG_AUTO ? (double)INFINITY : params->duration,
                                paced ? (double)params->width / params->pixels_per_second : (double)INFINITY);
    if (params->start * rate > 0x1p60)
        return FAIL(GSIG_ERROR_INVALID, "a start of %g s is past the end of any input", params->start);
    if (seconds * rate < 0.5)
        return FAIL(GSIG_ERROR_INVALID, "a duration of %g s holds no sample at %g Hz", seconds, rate);

    span->first = llround(params->start * rate);
    span->limit = seconds * rate < 0x1p60 ? llround(seconds * rate) : GSIG_UNKNOWN;
    span->expected = input->length > span->first ? input->length - span->first : span->limit;
    if (span->limit != GSIG_UNKNOWN)
        span->expected = MIN(span->expected, span->limit);
    span->pixel = paced ? rate / params->pixels_per_second : (double)MAX(span->expected, 0) / (double)params->width;
    return GSIG_OK;
}

static gsig_status choose_range(const gsig_sonogram_params *params, const gsig_format *input, gsig_sonogram_info *info)
{
    const double nyquist = input->rate / 2;
    const bool linear = params->freq_scale == GSIG_FREQ_LINEAR, log = params->freq_scale == GSIG_FREQ_LOG;
    const double bottom = linear && dtype_is_complex(input->dtype) ? -nyquist : 0;
    const double hi = isnan(params->freq_hi) ? nyquist : fmin(params->freq_hi, nyquist);
    const double lo =
        isnan(params->freq_lo) || (log && params->freq_lo == 0) ? (log ? hi / LOG_RANGE : bottom) : params->freq_lo;
    if (lo < bottom || lo >= nyquist)
        return FAIL(GSIG_ERROR_INVALID, "%g Hz is outside the spectrum, which runs from %g to %g Hz", lo, bottom,
                    nyquist);
    if (!(hi - lo > 1e-9 * nyquist))
        return FAIL(GSIG_ERROR_INVALID, "the frequency range from %g to %g Hz is empty", lo, hi);
    info->freq_lo = lo;
    info->freq_hi = hi;
    return GSIG_OK;
}

static double nearest_power_of_two(double x)
{
    return exp2(round(log2(x)));
}

/* A window that gives more than one bin per row would only lose time resolution; a short clip takes a shorter window,
 * which blurs as many pixels across as up. The transform is then padded, which draws the true shape between the
 * bins. */
static void choose_window(const gsig_sonogram_params *params, const gsig_format *input, const sonogram_span *span,
                          gsig_sonogram_info *info)
{
    const double rate = input->rate;

    /* Rows of an uneven axis are finest at the bottom: choose for the rows a third of the way up. */
    const double row_hz =
        gsig_freq_from_position(params->freq_scale, info->freq_lo, info->freq_hi, 1 / 3.0 + 1 / NOMINAL_HEIGHT) -
        gsig_freq_from_position(params->freq_scale, info->freq_lo, info->freq_hi, 1 / 3.0);
    const double full = fmin(fmax(nearest_power_of_two(rate / row_hz), STFT_DEFAULT_SIZE), MAX_AUTO_NFFT);
    const double frames = span->expected == GSIG_UNKNOWN ? rate * 1024 : (double)span->expected;

    const double balanced = 2 * sqrt(frames / NOMINAL_WIDTH * rate / row_hz);
    const double resolving =
        fmin(exp2(ceil(log2(MIN_BINS_ACROSS * rate / (info->freq_hi - info->freq_lo)))), frames / 2);
    double size = fmin(nearest_power_of_two(fmax(fmax(balanced, resolving), MIN_WINDOW)), full);

    /* A trend can be removed only from a window that lies within the input. */
    while (params->detrend && input->length > 0 && size > 2 &&
           size + fmax(size / STFT_OVERLAP, 1) > (double)input->length)
        size /= 2;
    info->nperseg = (int64_t)size;
    info->nfft = (int64_t)fmin(full, fmax(MAX_PADDING * size, STFT_DEFAULT_SIZE));
}

gsig_status sonogram_choose(const gsig_sonogram_params *params, const gsig_format *input, sonogram_span *span,
                            gsig_sonogram_info *info)
{
    TRY(choose_span(params, input, span));
    TRY(choose_range(params, input, info));
    if (params->nperseg == GSIG_AUTO && params->nfft == GSIG_AUTO) {
        choose_window(params, input, span, info);
    } else {
        info->nperseg = params->nperseg == GSIG_AUTO ? params->nfft : params->nperseg;
        info->nfft = params->nfft == GSIG_AUTO ? params->nperseg : params->nfft;
    }

    /* A short clip takes a smaller hop, to give every pixel a window of its own. */
    const int64_t usual = MAX(info->nperseg / STFT_OVERLAP, 1), least = MAX(info->nperseg / MAX_OVERLAP, 1);
    const bool short_clip = span->pixel > 0 && span->pixel < (double)usual;
    info->hop = params->hop != GSIG_AUTO ? params->hop : short_clip ? MAX((int64_t)span->pixel, least) : usual;

    /* Zeros past the ends put a step in the signal, which usually draws as a thin line. But the step is a broad slab
     * across a zoom in frequency, and it would bring back the offset that detrending removes. */
    const bool zoomed = !isnan(params->freq_lo) || !isnan(params->freq_hi);
    const bool broad = span->expected != GSIG_UNKNOWN && info->nperseg > span->expected / BROAD_SHARE;
    span->whole_windows = (params->detrend || (zoomed && broad)) &&
                          (input->length == GSIG_UNKNOWN || input->length >= info->nperseg + info->hop);

    const int64_t margin = info->nperseg / 2 + info->hop + 1;
    info->start = (double)span->first / input->rate;
    info->duration = (double)MAX(span->expected, 0) / input->rate;
    info->first_frame = MAX(span->first - margin, 0);
    info->frames = span->limit == GSIG_UNKNOWN ? GSIG_UNKNOWN : span->first + span->limit + margin - info->first_frame;
    return GSIG_OK;
}

canvas_tap sonogram_tap(double lo, double hi, int64_t first, int64_t last)
{
    const int64_t begin = MAX((int64_t)ceil(lo), first), end = MIN((int64_t)ceil(hi), last + 1);
    if (begin < end)
        return (canvas_tap){ (int32_t)begin, (int32_t)(end - begin), 0 };
    const double centre = (lo + hi) / 2;
    if (centre <= (double)first || centre >= (double)last)
        return (canvas_tap){ (int32_t)(centre <= (double)first ? first : last), 1, 0 };
    return (canvas_tap){ (int32_t)floor(centre), 0, (float)(centre - floor(centre)) };
}

void sonogram_columns(int64_t width, double ratio, int64_t first, int64_t columns, canvas_tap *taps)
{
    for (int64_t x = 0; x < width; x++) {
        const double hi = (double)(x + 1) * ratio - 0.5; /* a column's centre is half a column in */
        taps[x] = sonogram_tap((double)x * ratio - 0.5, x + 1 < width ? hi : fmax(hi, (double)columns - 0.5), first,
                               columns - 1);
    }
}

/* Makes bins [begin, end) a band, after making a band of any gap before them. Bands rise, and are asked for in order;
 * returns the band that holds `begin`. */
static int32_t claim_band(int32_t *edges, int32_t *bands, int32_t begin, int32_t end)
{
    if (!*bands)
        edges[0] = begin;
    if (begin > edges[*bands])
        edges[++*bands] = begin;
    if (end > edges[*bands])
        edges[++*bands] = end;
    int32_t band = *bands - 1;
    while (edges[band] > begin)
        band--;
    return band;
}

int64_t sonogram_rows(const gsig_sonogram_params *params, const gsig_format *input, const gsig_sonogram_info *info,
                      canvas_tap *taps, int32_t *edges)
{
    const int64_t nfft = info->nfft, height = params->height;
    const bool two_sided = dtype_is_complex(input->dtype);
    const int64_t lowest = two_sided ? -(nfft / 2) : 0, highest = two_sided ? (nfft - 1) / 2 : nfft / 2;
    const double per_hz = (double)nfft / input->rate, slack = 1e-6; /* a bin on the range's very edge is inside */

    double lo = info->freq_lo * per_hz - slack;
    for (int64_t y = 0; y < height; y++) {
        const double top =
            gsig_freq_from_position(params->freq_scale, info->freq_lo, info->freq_hi, (double)(y + 1) / (double)height);
        const double hi = top * per_hz + (y + 1 < height ? -slack : slack);
        taps[y] = sonogram_tap(lo, hi, lowest, highest);
        lo = hi;
    }

    int32_t bands = 0;
    for (int64_t y = 0, owner = 0; y < height; y++) {
        const canvas_tap tap = taps[y];
        taps[y].first = claim_band(edges, &bands, tap.first, tap.first + MAX(tap.count, 1));
        taps[y].count = MIN(tap.count, 1);
        if (tap.count)
            continue;
        /* The bin above may be the first of several that a later row holds; they stay one band. */
        while (owner < height && (owner <= y || !taps[owner].count))
            owner++;
        const bool owned = owner < height && taps[owner].first == tap.first + 1;
        claim_band(edges, &bands, tap.first + 1, tap.first + 1 + (owned ? taps[owner].count : 1));
    }
    return bands;
}
