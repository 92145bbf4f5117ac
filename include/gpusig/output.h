/* Atomic output files, which appear complete or not at all. */
#ifndef GPUSIG_OUTPUT_H
#define GPUSIG_OUTPUT_H

#include <gpusig/status.h>

GSIG_BEGIN_DECLS

/* Bytes go to a temporary file, which takes the final name when it is committed. A file that replaces another is first
 * flushed to the disk. Standard output, devices and pipes are written directly. One thread at a time. Every message
 * names the file. */
typedef struct gsig_output gsig_output;

typedef struct gsig_output_params {
    size_t struct_size;
    const char *path;  /* "-" is standard output */
    bool overwrite;    /* else an existing file is an error */
    const char *input; /* a path, "-" or NULL: the output is refused if it is this file, under any name */
    const char *chain; /* a chain's text or NULL: the output is also refused if it is a file that the chain reads */
} gsig_output_params;

#define GSIG_OUTPUT_DEFAULTS                                                                                           \
    .struct_size = sizeof(gsig_output_params), .path = NULL, .overwrite = false, .input = NULL, .chain = NULL
#define GSIG_OUTPUT_PARAMS(...) ((gsig_output_params){ GSIG_OUTPUT_DEFAULTS, __VA_ARGS__ })

GSIG_API gsig_status gsig_output_open(const gsig_output_params *params, gsig_output **output);
GSIG_API gsig_status gsig_output_write(gsig_output *output, const void *data, size_t size);
GSIG_API gsig_status gsig_output_commit(gsig_output *output);

/* Discards an output that was not committed; an older file of that name survives. */
GSIG_API void gsig_output_close(gsig_output *output);

/* Removes the temporary file of every open output. For a signal handler that goes on to end the process. */
GSIG_API void gsig_output_discard_all(void);

/* Safe in a signal handler and on any thread: every pipe, device and URL that is being read ends after the bytes that
 * have arrived, so that its job finishes as at the end of a file. Returns false if none is open. */
GSIG_API bool gsig_end_live_inputs(void);

GSIG_END_DECLS

#endif
