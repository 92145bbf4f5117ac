/* Checks the lengths declared in headers, which libsndfile and FFmpeg read but do not check. */
#ifndef IO_AUDIO_DECLARED_H
#define IO_AUDIO_DECLARED_H

#include "io/reader.h"

/* Call once the format is known. Warns if the input is shorter than its header declares; or, if the length is not yet
 * exact, sets `promised` from the header. */
gsig_status declared_check(reader *r);

/* Spools a pipe to a file if its format's length can be checked only in a file. */
gsig_status declared_spool(input *in);

/* Whether a file is a VOC with its sound in several blocks, whose headers libsndfile would read as samples. */
gsig_status declared_is_split_voc(input *in, bool *split);

#endif
