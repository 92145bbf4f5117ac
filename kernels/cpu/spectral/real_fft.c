/* With Z for the half-size spectrum, m = n / 2, a = Z[k] and b = conj Z[m - k], bin k is (a + b) / 2 + w (a - b), where
 * w = -i/2 exp(-2 pi i k / n). Bin m - k is the conjugate of the difference of the same two terms. */
#include "kernels/cpu/spectral/real_fft.h"
#include "kernels/cpu/lanes.h"

#include <math.h>

/* For k from 1 to n / 4, the real part of w twice; and after all those, its imaginary part negated and as it is. */
void real_fft_twiddles(float *twiddles, int64_t n)
{
    float *real = twiddles, *imaginary = twiddles + n / 2;
    for (int64_t k = 1; k <= n / 4; k++, real += 2, imaginary += 2) {
        double sine, cosine;
        sincos(2 * M_PI * (double)k / (double)n, &sine, &cosine);
        real[0] = real[1] = (float)(-sine / 2);
        imaginary[0] = (float)(cosine / 2);
        imaginary[1] = -imaginary[0];
    }
}

CPU_DISPATCH void real_fft_unfold(float *spectrum, const float *twiddles, int64_t n)
{
    const floats conjugate = { 1, -1, 1, -1, 1, -1, 1, -1 };
    const floats *real = (const floats *)twiddles, *imaginary = (const floats *)(twiddles + n / 2);
    /* `low` and `high` meet at the same bin. */
    floats *low = (floats *)(spectrum + 2), *high = (floats *)(spectrum + n) - 1;
    for (int64_t i = 0; i < n / REAL_FFT_UNIT; i++) {
        const floats a = low[i], b = SHUFFLE(high[-i], high[-i], 6, 7, 4, 5, 2, 3, 0, 1) * conjugate;
        const floats mean = (a + b) * 0.5F, difference = a - b;
        const floats turned =
            real[i] * difference + imaginary[i] * SHUFFLE(difference, difference, 1, 0, 3, 2, 5, 4, 7, 6);
        const floats mirrored = (mean - turned) * conjugate;
        low[i] = mean + turned;
        high[-i] = SHUFFLE(mirrored, mirrored, 6, 7, 4, 5, 2, 3, 0, 1);
    }
    const float even = spectrum[0], odd = spectrum[1];
    spectrum[0] = even + odd;
    spectrum[n] = even - odd;
    spectrum[1] = spectrum[n + 1] = 0;
}
