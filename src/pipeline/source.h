/* What a pipeline needs of a source beyond reading it. */
#ifndef PIPELINE_SOURCE_H
#define PIPELINE_SOURCE_H

#include "core/common.h"

#include <gpusig/sink.h>
#include <gpusig/source.h>

/* What messages call it. */
const char *source_name(const gsig_source *source);

/* As it was given; NULL for memory. */
const char *source_path(const gsig_source *source);

/* The type that holds its samples, or the parts of complex ones, as they are stored. */
gsig_sample_type source_sample_type(const gsig_source *source);

/* Fails, saying that `user` needs it, if the source has no rate. */
gsig_status source_require_rate(const gsig_source *source, const char *user);

/* Of the container that it stays in if the output names none; NULL is WAV. */
const char *source_extension(const gsig_source *source);

/* For a writer of the same format: the source's reader, if it is of this class and all its channels are taken.
 * `source` may be NULL. */
struct reader_class;
struct reader *source_reader(gsig_source *source, const struct reader_class *cls);

/* All of a memory source's frames; the data is NULL for any other source. */
gsig_block source_memory(const gsig_source *source);

/* gsig_source_read() for a memory source, which points the block at the frames and copies nothing. */
gsig_status source_lend(gsig_source *source, gsig_block *block);

#endif
