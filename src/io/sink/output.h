/* Internal functions of gsig_output: seeking, partial files and companion files. */
#ifndef IO_SINK_OUTPUT_H
#define IO_SINK_OUTPUT_H

#include "io/sink/processing.h"
#include "io/source/live.h"

#include <gpusig/output.h>

#include <stdatomic.h>

/* As gsig_output_open(), but `done` stands for the params' chain; it may be NULL, and is taken over and left empty.
 * If the input is live, the file grows in plain sight as NAME.partial.EXT, and is refused its
 * own name if it would replace a file with a result that was cut short. `live` must outlive the output. */
gsig_status output_open(const gsig_output_params *params, processing *done, live_input *live, gsig_output **output);

/* Whether the output is NAME.partial.EXT, and so should be readable after each write. */
bool output_is_partial(const gsig_output *output);

/* Empties a partial file, to write it again. */
gsig_status output_restart_partial(gsig_output *output);

/* Call when a job has failed with `status` after writing some of its result. Keeps a partial file, and names it in the
 * message. `output` may be NULL. Returns `status`. */
gsig_status output_keep_partial(gsig_output *output, gsig_status status);

/* The path as it was given, or "standard output". */
const char *output_name(const gsig_output *output);

/* What was done to the samples that the output gets. Never NULL. */
const processing *output_processing(const gsig_output *output);

/* Opens the output's single companion file, under the same rules. `output` owns the companion, and commits it just
 * before itself. */
gsig_status output_open_companion(gsig_output *output, const char *path, gsig_output **companion);

/* While another thread has set `*cancelled`, writing and committing fail. NULL ends the watch. */
void output_watch(gsig_output *output, const atomic_bool *cancelled);

bool output_is_terminal(const gsig_output *output);
bool output_is_seekable(const gsig_output *output);

/* Call before the first write. If the output cannot seek, holds its bytes in a temporary file until it is committed. */
gsig_status output_make_seekable(gsig_output *output);

/* Writes at `offset`. The output must be seekable unless `offset` is its current end. */
gsig_status output_write_at(gsig_output *output, int64_t offset, const void *data, size_t size);

/* The bytes written so far. */
int64_t output_size(const gsig_output *output);

#endif
