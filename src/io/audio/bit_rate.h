/* Giving a lossy output the bit rate of a lossy input. */
#ifndef IO_AUDIO_BIT_RATE_H
#define IO_AUDIO_BIT_RATE_H

#include "io/audio/sndfile_common.h"
#include "io/writer.h"

/* Before the first write to `file`, which was opened as `info`. Each channel gets the input's share, or the nearest
 * that the codec has. Does nothing if either is lossless. */
void bit_rate_keep(SNDFILE *file, const SF_INFO *info, const writer *w);

#endif
