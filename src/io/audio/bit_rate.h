/* Giving a lossy output the bit rate of a lossy input. */
#ifndef IO_AUDIO_BIT_RATE_H
#define IO_AUDIO_BIT_RATE_H

#include "io/audio/sndfile_common.h"
#include "io/writer.h"

/* Call before the first write to `file`, which was opened with `info`. Each channel gets the input's bit rate per
 * channel, or the nearest that the codec has. Does nothing if the input or the output is lossless. */
void bit_rate_keep(SNDFILE *file, const SF_INFO *info, const writer *w);

#endif
