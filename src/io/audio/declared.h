/* The lengths in headers that libsndfile and FFmpeg read but do not check. */
#ifndef IO_AUDIO_DECLARED_H
#define IO_AUDIO_DECLARED_H

#include "io/reader.h"

/* Once the format is known: warns if the input is shorter than its header declares; or, if its length is not yet
 * exact, makes the header's the one that is promised. */
gsig_status declared_check(reader *r);

/* Makes a pipe a file if it is one whose length can be checked only so. */
gsig_status declared_spool(input *in);

/* Whether a file is a VOC with its sound in several blocks, whose headers libsndfile would read as samples. */
gsig_status declared_is_split_voc(input *in, bool *split);

#endif
