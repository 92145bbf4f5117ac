/* Printing into memory. */
#ifndef UTIL_TEXT_STREAM_H
#define UTIL_TEXT_STREAM_H

#include <stdio.h>

/* As open_memstream(), which when memory runs out drops text and still flushes and closes with success. Here fflush()
 * and fclose() fail, and the latter leaves *text NULL. It cannot seek; after fflush(), a *size of 0 empties it. */
FILE *text_stream_open(char **text, size_t *size);

#endif
