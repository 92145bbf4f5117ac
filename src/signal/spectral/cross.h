/* The sums behind csd and coherence, on a backend whose transform makes both signals' spectra and their products. */
#ifndef SIGNAL_SPECTRAL_CROSS_H
#define SIGNAL_SPECTRAL_CROSS_H

#include "signal/spectral/segments.h"

/* Whether cross_sum() can take these two signals: they must have one type, shape and layout. */
bool cross_takes(const array_block signals[2], int64_t nfft);

/* Adds the products of every window to `sums`, which are (depth, channels, bins, 2). There is at least one window. */
gsig_status cross_sum(const array_block signals[2], const gsig_spectrogram_params *params, cross_sums sums,
                      int64_t depth);

#endif
