/* Loading and saving .npy files, and printing arrays. Every call waits for the context. */
#ifndef GPUSIG_ARRAY_FILE_H
#define GPUSIG_ARRAY_FILE_H

#include <gpusig/array.h>

#include <stdio.h>

GSIG_BEGIN_DECLS

/* Reads either byte order and either axis order, and float16 as float32. "-" is standard input. */
GSIG_API gsig_status gsig_array_load(gsig_context *ctx, const char *path, gsig_array **array);

/* Replaces an existing file, as numpy.save does, but only once the new file is complete. "-" is standard output. */
GSIG_API gsig_status gsig_array_save(const gsig_array *array, const char *path);

/* Writes nested brackets and a newline, much as NumPy's print does: with as many digits as a number needs, up to 8, and
 * for an array of over 1,000 elements only the first and last three along each axis. */
GSIG_API gsig_status gsig_array_print(const gsig_array *array, FILE *file);

GSIG_END_DECLS

#endif
