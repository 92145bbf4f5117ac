/* Keeping single-precision powers, and their sums, within range whatever a signal's amplitude: the window is multiplied
 * by a power of two, which changes no digit. A float's exponent spans 254 bits, so a few samples are enough to choose
 * the power. */
#ifndef KERNELS_SPECTRAL_RANGE_H
#define KERNELS_SPECTRAL_RANGE_H

#include "kernels/queue.h"

/* Amplitudes in a spectrum, as powers of two. The highest leaves room for a tone's gain, a peak that was not sampled,
 * and a sum; the lowest for bins that are 170 dB down. */
#define RANGE_HIGHEST   45
#define RANGE_LOWEST    (-35)
#define RANGE_MAX_SHIFT 32

/* The power of two for a window, which is 0 for any ordinary signal. The arguments are exponents: those of the largest
 * and the smallest of the channels' peaks, each plus log2 of the window's norm. */
KERNEL_INLINE int range_shift(int loudest, int quietest)
{
    const int raised = quietest < RANGE_LOWEST ? RANGE_LOWEST - quietest : 0;
    const int shift = raised < RANGE_HIGHEST - loudest ? raised : RANGE_HIGHEST - loudest;
    return shift < -RANGE_MAX_SHIFT ? -RANGE_MAX_SHIFT : shift > RANGE_MAX_SHIFT ? RANGE_MAX_SHIFT : shift;
}

#endif
