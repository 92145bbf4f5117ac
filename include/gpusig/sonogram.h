/* The sonogram: a spectrogram pooled, on the device, to the pixels of a picture. */
#ifndef GPUSIG_SONOGRAM_H
#define GPUSIG_SONOGRAM_H

#include <gpusig/spectrogram.h>

GSIG_BEGIN_DECLS

#define GSIG_SONOGRAM_MAX_SIDE   32000
#define GSIG_SONOGRAM_MAX_PIXELS 67108864 /* width x height x channels */

typedef enum gsig_freq_scale { GSIG_FREQ_LINEAR, GSIG_FREQ_LOG, GSIG_FREQ_MEL } gsig_freq_scale;
typedef enum gsig_pool { GSIG_POOL_MAX, GSIG_POOL_MEAN } gsig_pool;

/* The position of `hz` on an axis that runs from `lo` (0) to `hi` (1), and the inverse. */
GSIG_API double gsig_freq_to_position(gsig_freq_scale scale, double lo, double hi, double hz);
GSIG_API double gsig_freq_from_position(gsig_freq_scale scale, double lo, double hi, double position);

typedef struct gsig_sonogram_params {
    size_t struct_size;
    const char *window;
    int64_t nperseg, hop, nfft; /* as for the spectrogram, but GSIG_AUTO suits the duration and the frequency axis */
    gsig_detrend detrend;
    gsig_scaling scaling;
    gsig_units units;
    gsig_pool pool; /* how the windows and bins under one pixel are combined, as power */
    gsig_freq_scale freq_scale;
    int64_t width, height;
    double pixels_per_second; /* GSIG_AUTO fits the span to the width; else the width is only a limit */
    double start;             /* seconds, on the clock of the blocks */
    double duration;          /* seconds at most; GSIG_AUTO is to the end */
    double freq_lo, freq_hi;  /* hertz; NaN is the end of the spectrum (on a log axis, a thousandth of the top) */
    bool live;                /* give each column once it is complete; see below */
} gsig_sonogram_params;

#define GSIG_SONOGRAM_DEFAULTS                                                                                         \
    .struct_size = sizeof(gsig_sonogram_params), .window = "hann", .nperseg = GSIG_AUTO, .hop = GSIG_AUTO,             \
    .nfft = GSIG_AUTO, .detrend = GSIG_DETREND_NONE, .scaling = GSIG_SCALING_FULLSCALE, .units = GSIG_UNITS_DB,        \
    .pool = GSIG_POOL_MAX, .freq_scale = GSIG_FREQ_LINEAR, .width = 1200, .height = 512,                               \
    .pixels_per_second = GSIG_AUTO, .start = 0, .duration = GSIG_AUTO, .freq_lo = __builtin_nan(""),                   \
    .freq_hi = __builtin_nan(""), .live = false
#define GSIG_SONOGRAM_PARAMS(...) ((gsig_sonogram_params){ GSIG_SONOGRAM_DEFAULTS, __VA_ARGS__ })

/* Samples in; nothing out until it is drained. Then each frame is a column of float32 pixels: `height` bins a channel,
 * lowest frequency first. With a hop below the window's size every sample counts, since windows run past both ends,
 * where the signal is zero. With a detrend, or a zoom in frequency whose window is over a fiftieth of the span, the
 * nearest whole window replaces a window that would run past an end. input->length sets the time scale; where it is
 * unknown or too short, columns merge as the stream grows. A pixel that a NaN reaches is NaN. A span with no samples
 * gives no columns. Complex input is drawn two-sided.
 *
 * A live sonogram gives the same columns as they are completed, from the first sample on, without end and in constant
 * memory; draining gives the rest, of which the last may be partial. It needs pixels_per_second and takes no start or
 * duration; the width only guides the sizes that are GSIG_AUTO. Its latency counts from a column's left edge.
 * gsig_op_process() waits for the device whenever it gives a column. */
GSIG_API gsig_status gsig_sonogram_create(gsig_context *ctx, const gsig_sonogram_params *params,
                                          const gsig_format *input, gsig_op **op);

typedef struct gsig_sonogram_info {
    int64_t nperseg, hop, nfft;
    double freq_lo, freq_hi; /* at the bottom edge of the first row and the top edge of the last */
    double start, duration;  /* seconds from the left edge to the right; the duration is final once drained */
    int64_t first_frame;     /* input before this frame is not used, so a source may seek to it */
    int64_t frames;          /* input after this many further frames is not used; GSIG_UNKNOWN if all is used */
    /* The decibel value of zero power: -379, unless the input is extremely faint or loud. Final once drained. */
    double silence;
} gsig_sonogram_info;

/* The sizes and ranges that a sonogram chose, or NULL for another operator. The result lives as long as `op`. */
GSIG_API const gsig_sonogram_info *gsig_sonogram_describe(const gsig_op *op);

GSIG_END_DECLS

#endif
