/* Detects whether the bytes after a file's declared samples are more samples. */
#ifndef IO_AUDIO_CONTINUATION_H
#define IO_AUDIO_CONTINUATION_H

#include "io/pcm.h"
#include "io/source/input.h"

/* Whether the bytes after `end`, as samples, vary about as much as those between `begin` and `end`. Tags and pictures
 * vary far more, and padding not at all. */
gsig_status samples_continue(input *in, pcm_encoding encoding, int channels, int64_t begin, int64_t end, bool *likely);

#endif
