/* Internal functions of gsig_sink, for the pipeline. */
#ifndef IO_SINK_SINK_H
#define IO_SINK_SINK_H

#include "core/common.h"

#include <gpusig/sink.h>

#include <stdatomic.h>

/* gsig_sink_open() for a container that takes several parts, which must outlive the sink. Writing begins with the first
 * part. */
struct writer_part;
gsig_status sink_open_parts(gsig_output *output, const gsig_sink_params *params, const struct writer_part *parts,
                            int n_parts, gsig_sink **sink);

/* Moves on to a later part. */
void sink_begin_part(gsig_sink *sink, int part);

/* As gsig_sink_finish(), but fails and commits nothing once another thread has set `*cancelled`. Some formats do most
 * of their work here. */
gsig_status sink_finish_unless(gsig_sink *sink, const atomic_bool *cancelled);

/* The format of the blocks that the sink takes; NULL for a callback sink, which takes any. */
const gsig_format *sink_format(const gsig_sink *sink);

/* False for a file of integers, and for a lossy file. */
bool sink_holds_nan(const gsig_sink *sink);

/* The largest magnitude among the samples that the sink has clipped, in units of full scale; 0 if there are none. */
double sink_peak(const gsig_sink *sink);

/* Whether the sink writes to a pipe or a device, where someone may be waiting, or to a partial file. */
bool sink_is_stream(const gsig_sink *sink);

/* The unused part of a memory sink's buffer, as an empty block; its data is NULL for any other sink. A block that
 * already lies there is not copied when it is written. */
gsig_block sink_room(const gsig_sink *sink);

/* Moves the start of a block from sink_room() past `frames`, or fails if they do not fit. */
gsig_status sink_take_room(gsig_block *room, int64_t frames, size_t frame_size);

#endif
