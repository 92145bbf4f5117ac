/* What pipelines and audio writers need of a source that holds sound, or I and Q. */
#ifndef PIPELINE_SOURCE_SOUND_H
#define PIPELINE_SOURCE_SOUND_H

#include "pipeline/source.h"

/* The reader that has the file's metadata, whatever its class and whichever channels were asked for. */
const struct reader *source_whole_reader(const gsig_source *source);

/* Fails if the source is two real channels that may be I and Q, and its params say neither that they are nor, by
 * naming them, that they are not. `demodulator` is the operator that needs to know. */
gsig_status source_require_iq_choice(const gsig_source *source, const char *demodulator);

#endif
