/* Speaker layouts. In memory, channels are always in WAV's order, that of the bits of its channel mask. */
#ifndef IO_AUDIO_SPEAKERS_H
#define IO_AUDIO_SPEAKERS_H

#include "io/audio/bytes.h"

#define N_SPEAKERS 18 /* bits in the mask */
#define SILENT     (-1)

/* A reordering of the channels in each frame. */
typedef struct channel_order {
    int count;               /* output channels; 0 if frames stay as they are */
    int8_t from[N_SPEAKERS]; /* for each output channel, its input channel or SILENT */
} channel_order;

/* `size` is the bytes in a sample. `to` may equal `from` if order->count is at most `channels`. */
void channel_order_apply(const channel_order *order, void *to, const void *from, int channels, size_t size,
                         int64_t frames);

/* Whether a mask names each of the channels, and says more than that they are mono or stereo. */
bool speakers_are_special(uint32_t mask, int channels);

/* Each returns the mask of a file's channels, or 0, and sets `order` to convert the channels to WAV's order. */
uint32_t speakers_of_vorbis(int channels, channel_order *order);
uint32_t speakers_of_alac(int channels, channel_order *order);
uint32_t speakers_of_core_audio(cursor layout, int channels, channel_order *order);

/* The layout that FLAC assumes, which is in WAV's order. */
uint32_t speakers_of_flac(int channels);

/* The order for writing Vorbis or Opus, which have one layout for each count of channels up to 8. Uses the smallest
 * layout that has all the speakers, with its other channels silent. Returns false if there is none. */
bool speakers_to_vorbis(uint32_t mask, int channels, channel_order *order);

/* Appends an AudioChannelLayout, as CAF and AIFF hold it. */
void speakers_put_core_audio(buffer *b, uint32_t mask);

#endif
