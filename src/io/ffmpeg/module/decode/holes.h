/* Finds lost audio from its container's timestamps, which may be coarse or may jitter. */
#ifndef IO_FFMPEG_MODULE_DECODE_HOLES_H
#define IO_FFMPEG_MODULE_DECODE_HOLES_H

#include "io/ffmpeg/module/decode/decoder.h"

/* Zero-initialise it. */
typedef struct hole_finder {
    bool started;
    double due;     /* seconds: when the next piece should start */
    double early;   /* seconds by which earlier pieces came before they were due */
    int64_t frames; /* in the latest piece */
    int steady;     /* pieces that came when they were due, or negative once a piece has not */
} hole_finder;

/* Takes the next piece of audio, a packet or a frame. Returns how many frames are missing before it. `lost` says that
 * the previous packet could not be decoded. */
int64_t holes_step(hole_finder *h, const decoder *d, int64_t pts, int64_t frames, double rate, bool lost);

/* The longest hole, in seconds. A longer step forward is a clock that was reset. */
double holes_longest(const decoder *d);

/* What a file's packets show, without decoding them. */
typedef struct packet_stats {
    bool has_holes;
    double bit_rate;
} packet_stats;

/* Reads up to `packets` of a file's packets with a separate demuxer, so that the decoder stays where it is. */
gsig_status packets_probe(const decoder *d, double rate, int64_t packets, packet_stats *found);

#endif
