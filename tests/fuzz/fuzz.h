/* What the fuzz targets share. */
#ifndef FUZZ_H
#define FUZZ_H

#include <gpusig/gpusig.h>

#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A broken promise is a finding, as a crash is. */
#define REQUIRE(condition)                                                                                             \
    ((condition)                                                                                                       \
         ? (void)0                                                                                                     \
         : (fprintf(stderr, "%s:%d: not so: %s\nlast error: %s\n", __FILE__, __LINE__, #condition, gsig_last_error()), \
            abort()))

/* Writes a file in a new folder of TMPDIR, which is the current one until scratch_leave() empties it. */
void scratch_write(const char *name, const void *data, size_t size);
void scratch_leave(void);

/* Takes the bytes before the first NUL off the input, as a string for the caller to free. */
char *take_text(const uint8_t **data, size_t *size);

/* Opens each of a file's parts, copies it to a file of the same kind, and seeks in it. */
void read_source(gsig_source_params params);

#endif
