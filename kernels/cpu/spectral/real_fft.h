/* A transform of n real samples is a transform of n / 2 complex samples, whose spectrum is then unfolded. FFTW does the
 * same, but with an estimated plan its last step takes as long as the transform. */
#ifndef KERNELS_CPU_SPECTRAL_REAL_FFT_H
#define KERNELS_CPU_SPECTRAL_REAL_FFT_H

#include <stdint.h>

#define REAL_FFT_UNIT 16 /* n is a multiple of this */

/* Fills n floats. */
void real_fft_twiddles(float *twiddles, int64_t n);

/* Turns n / 2 complex values into the n / 2 + 1 bins, in place. */
void real_fft_unfold(float *spectrum, const float *twiddles, int64_t n);

#endif
