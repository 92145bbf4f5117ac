/* Rows of samples and of their spectra on the device, with the FFT plans between them. */
#ifndef SIGNAL_FIR_FFT_ROWS_H
#define SIGNAL_FIR_FFT_ROWS_H

#include "core/context.h"
#include "kernels/filter/spectra.h"

typedef struct transform {
    gsig_context *ctx;
    spectra_shape shape;
    int64_t rows;
    void *samples, *spectra;
    const kernel_fft *plans[2]; /* forward and inverse */
} transform;

gsig_status transform_start(transform *t, gsig_context *ctx, gsig_dtype dtype, int64_t size, int64_t rows);
void transform_destroy(transform *t);

/* Bytes from one spectrum to the next. */
size_t transform_spectrum_size(const transform *t);

/* The first `rows` rows, as the channels of a signal. */
kernel_signal transform_signal(const transform *t, int rows);

/* Transform at least the first `rows` rows. The inverse is unscaled, takes its spectra from any buffer, and overwrites
 * them. */
gsig_status transform_forward(transform *t, int64_t rows);
gsig_status transform_inverse(transform *t, void *spectra, int64_t rows);

#endif
