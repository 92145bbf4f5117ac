/* Frequency axes. */
#include <gpusig/sonogram.h>

#include <math.h>

#define MEL_CORNER 700.0 /* hertz: HTK's mel scale is linear well below it, and logarithmic well above */

static double warp(gsig_freq_scale scale, double hz)
{
    return scale == GSIG_FREQ_LOG ? log(hz) : scale == GSIG_FREQ_MEL ? log1p(hz / MEL_CORNER) : hz;
}

double gsig_freq_to_position(gsig_freq_scale scale, double lo, double hi, double hz)
{
    return (warp(scale, hz) - warp(scale, lo)) / (warp(scale, hi) - warp(scale, lo));
}

double gsig_freq_from_position(gsig_freq_scale scale, double lo, double hi, double position)
{
    const double warped = warp(scale, lo) + position * (warp(scale, hi) - warp(scale, lo));
    return scale == GSIG_FREQ_LOG ? exp(warped) : scale == GSIG_FREQ_MEL ? MEL_CORNER * expm1(warped) : warped;
}
