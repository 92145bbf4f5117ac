/* Reads a video file's packets onto one continuous clock, and detects missing packets. */
#ifndef IO_FFMPEG_MODULE_PACKETS_H
#define IO_FFMPEG_MODULE_PACKETS_H

#include "io/ffmpeg/module/decode/demuxer.h"

/* Times are in AV_TIME_BASE. */
typedef struct packet_reader {
    demuxer *demuxer;
    warning_list *warnings;
    const AVStream *video;
    int n_streams;     /* streams at the start; any that appear later are skipped */
    int64_t *expected; /* for each stream, the time of its next packet */
    int64_t shift;     /* added to every time, for the clock's jumps so far */
    int64_t end;       /* the latest time that a packet has reached */
    int64_t end_byte;  /* where the latest packet ends */
    int64_t corrupt;   /* packets that the container says are damaged */
    bool last_corrupt; /* the latest packet is damaged */
} packet_reader;

/* Call packets_close() even if this fails. */
gsig_status packets_open(packet_reader *r, demuxer *d, const AVStream *video, warning_list *warnings);
void packets_close(packet_reader *r);

/* Reads the next packet. Damage that cannot be read past ends the input with a warning, and so does a packet too large
 * to allocate. */
gsig_status packets_read(packet_reader *r, AVPacket *packet, bool *ended);

#endif
