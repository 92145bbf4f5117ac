/* Speaker layouts. In memory, channels are always in WAV's order, that of the bits of its channel mask. */
#ifndef IO_AUDIO_SPEAKERS_H
#define IO_AUDIO_SPEAKERS_H

#include "io/audio/bytes.h"

#define N_SPEAKERS 18 /* bits of the mask */
#define SILENT     (-1)

/* How to make each frame from another. */
typedef struct channel_order {
    int count;               /* of the channels that are made; 0 if frames stay as they are */
    int8_t from[N_SPEAKERS]; /* for each, the channel that it takes, or SILENT */
} channel_order;

/* `size` is a sample's, in bytes. `to` may be `from` if the order makes no more than `channels`. */
void channel_order_apply(const channel_order *order, void *to, const void *from, int channels, size_t size,
                         int64_t frames);

/* Whether a mask names each of the channels, and says more than that they are mono or stereo. */
bool speakers_are_special(uint32_t mask, int channels);

/* Each returns the mask of a file's channels, or 0, and sets the order that makes WAV's of them. */
uint32_t speakers_of_vorbis(int channels, channel_order *order);
uint32_t speakers_of_alac(int channels, channel_order *order);
uint32_t speakers_of_core_audio(cursor layout, int channels, channel_order *order);

/* The layout that FLAC assumes, which is in WAV's order. */
uint32_t speakers_of_flac(int channels);

/* The order for writing Vorbis or Opus, which have one layout for each count of channels up to 8. It is the smallest
 * that has all the speakers, with the others silent. Returns false if none has. */
bool speakers_to_vorbis(uint32_t mask, int channels, channel_order *order);

/* Appends an AudioChannelLayout, as CAF and AIFF hold it. */
void speakers_put_core_audio(buffer *b, uint32_t mask);

#endif
