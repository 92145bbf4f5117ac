/* Colour maps for spectrograms and other pictures of levels. */
#ifndef GPUSIG_COLORMAP_H
#define GPUSIG_COLORMAP_H

#include <gpusig/status.h>

GSIG_BEGIN_DECLS

/* Writes `n` sRGB triples, evenly spaced in lightness from the lowest level to the highest. Thread-safe. */
GSIG_API gsig_status gsig_colormap(const char *name, int n, uint8_t *rgb);

/* The maps' names, the default first; NULL past the last. */
GSIG_API const char *gsig_colormap_name(int index);

GSIG_END_DECLS

#endif
