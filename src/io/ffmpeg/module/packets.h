/* A video file's packets, on one unbroken clock, and the signs that some are missing. */
#ifndef IO_FFMPEG_MODULE_PACKETS_H
#define IO_FFMPEG_MODULE_PACKETS_H

#include "io/ffmpeg/module/decode/demuxer.h"

/* Times are in AV_TIME_BASE. */
typedef struct packet_reader {
    demuxer *demuxer;
    warning_list *warnings;
    const AVStream *video;
    int n_streams;     /* at the start; any that appear later are passed over */
    int64_t *expected; /* for each, the time of its next packet */
    int64_t shift;     /* added to every time, for the clock's jumps so far */
    int64_t end;       /* the latest time that a packet has reached */
    int64_t end_byte;  /* of the latest packet */
    int64_t corrupt;   /* packets that the container says are damaged */
    bool last_corrupt; /* the latest packet is one of those */
} packet_reader;

/* To be closed whatever happens. */
gsig_status packets_open(packet_reader *r, demuxer *d, const AVStream *video, warning_list *warnings);
void packets_close(packet_reader *r);

/* Damage that nothing can be read past is an end, with a warning. So is a packet too large to allocate. */
gsig_status packets_read(packet_reader *r, AVPacket *packet, bool *ended);

#endif
