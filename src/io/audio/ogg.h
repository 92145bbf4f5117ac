/* Ogg pages: scanning a file's pages, and editing the headers of a stream that an encoder is writing. */
#ifndef IO_AUDIO_OGG_H
#define IO_AUDIO_OGG_H

#include "io/audio/bytes.h"
#include "io/reader.h"
#include "io/sink/output.h"

/* Offsets in a page's header, which the sizes of its segments follow. */
enum {
    OGG_FLAGS = 5,
    OGG_GRANULE = 6,
    OGG_SERIAL = 14,
    OGG_SEQUENCE = 18,
    OGG_CRC = 22,
    OGG_SEGMENTS = 26,
    OGG_HEADER = 27
};
enum { OGG_CONTINUES = 1, OGG_BEGINS = 2, OGG_ENDS = 4 };
#define OGG_FULL     255 /* the size of a segment that does not end its packet; also the most segments in a page */
#define OGG_MAX_PAGE (OGG_HEADER + OGG_FULL + OGG_FULL * OGG_FULL)

/* The size of the page that starts `bytes`, or 0 if they hold no whole page. */
size_t ogg_page_size(cursor bytes);

/* What the page's CRC should be. */
uint32_t ogg_page_crc(const uint8_t *page, size_t size);

/* Appends this page's part of the packet that starts at `*segment`. Returns whether the packet ends in the page. */
bool ogg_take_packet(buffer *packet, const uint8_t *page, int *segment);

typedef struct ogg_info {
    bool several;            /* several streams, multiplexed or chained */
    bool damaged;            /* a page is missing or corrupt, and others follow it */
    bool cut;                /* no page ends the last stream */
    int32_t vorbis_bit_rate; /* the nominal bit rate, or 0 */
} ogg_info;

/* For a pipe, looks only at the first page. Leaves `found` zeroed for another format. */
gsig_status ogg_probe(input *in, ogg_info *found);

/* Passes a Vorbis or Opus stream to an output, replacing its headers. Set the first four fields, and zero the rest. */
typedef struct ogg_editor {
    gsig_output *output;
    buffer comments; /* replace the encoder's comments, unless empty */
    uint32_t rate;   /* for Vorbis: replaces the header's rate, unless 0 */
    int channels;    /* for Opus: keeps only this many channels, unless 0 */

    buffer pending, packet;
    int headers; /* header packets passed so far */
    bool opus;
    uint32_t sequence; /* of the next page */
} ogg_editor;

gsig_status ogg_editor_write(ogg_editor *e, const void *data, size_t size);
void ogg_editor_free(ogg_editor *e);

#endif
