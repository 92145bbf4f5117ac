/* Unscaled Fourier transforms along the last axis of an array, for the functions that are made of them. Call these in a
 * scope. */
#ifndef CORE_ARRAY_FOURIER_H
#define CORE_ARRAY_FOURIER_H

#include "core/array.h"
#include "kernels/spectral/tiled_fft.h"

/* As array_transform(), forward or inverse. The result of a forward transform may have more than shape->bins bins. If
 * the caller `yields` the rows, they may be overwritten. */
gsig_status fourier_transform(const gsig_array *rows, const tiled_shape *shape, bool yields, gsig_array **result);

/* Rows for the bins of an inverse transform, as many as `like` has, which fourier_transform() need not copy. They may
 * have more than shape->bins bins, of which the caller sets the rest to zero. */
gsig_status fourier_new_bins(const gsig_array *like, const tiled_shape *shape, gsig_array **bins);

/* What a GPU's own kernels need for a shape. On the CPU there are no sweeps. */
tiled_needs fourier_tiled_needs(const gsig_context *ctx, const tiled_shape *shape);

/* Whether they are the faster for these rows. `readable` says that the library's FFT would need no copy of them. */
bool fourier_is_for_tiles(const gsig_array *rows, const tiled_shape *shape, bool readable);

/* Transforms the rows with those kernels into a contiguous array, and multiplies by `gain`. Integers are read
 * unscaled. */
gsig_status fourier_tiled(const gsig_array *rows, const tiled_shape *shape, double gain, gsig_array **result);

/* The same into `out`, which is not empty. Its rows are contiguous, or interleaved if the shape takes one sweep. */
gsig_status fourier_tiled_into(const gsig_array *rows, const tiled_shape *shape, double gain, const gsig_array *out);

/* The inverse transforms of `spectra`, which are (signals, count, bins), as the pieces of a synthesis. Sets job->pieces
 * and job->pitch if it needs them. */
gsig_status fourier_synthesise(const gsig_array *spectra, const tiled_shape *shape, synthesis_job *job);

#endif
