/* Marking the pictures that gpusig draws. They can be drawn again, so they are replaced without --overwrite. */
#ifndef PLOT_SIGNATURE_H
#define PLOT_SIGNATURE_H

#include <stdbool.h>

/* The contents of the tEXt chunk that follows a PNG's IHDR: a keyword, a NUL and the text. */
#define PLOT_PNG_SIGNATURE "Software\0gpusig"

/* The first bytes of an SVG. */
#define PLOT_SVG_SIGNATURE "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<!-- Drawn by gpusig -->\n<svg xmlns="

/* Whether `path` is a regular file with either signature. */
bool plot_is_own_picture(const char *path);

#endif
