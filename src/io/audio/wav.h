/* Constants shared by the WAV reader and writer. */
#ifndef IO_AUDIO_WAV_H
#define IO_AUDIO_WAV_H

enum { WAV_PCM = 1, WAV_FLOAT = 3, WAV_ALAW = 6, WAV_ULAW = 7, WAV_MP3 = 0x55, WAV_EXTENSIBLE = 0xFFFE };

#define WAV_VARIANT_W64 1          /* as the writer's container variant */
#define WAV_NO_SIZE     0xFFFFFFFF /* a size that is not known, or that RF64 keeps in its ds64 chunk */

#endif
