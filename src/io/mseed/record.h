/* One record of miniSEED 2: some samples of one channel, under a header that names the channel and gives the start
 * time. */
#ifndef IO_MSEED_RECORD_H
#define IO_MSEED_RECORD_H

#include "core/common.h"

#define MSEED_MIN_SIZE     128  /* the fewest bytes in a record */
#define MSEED_HEADER_REACH 1024 /* bytes from a record's start, within which blockettes are read */
#define MSEED_PACKED_SIZE  4096 /* bytes in each record that is written */
#define MSEED_PACKED_DATA  3968 /* bytes of samples in a written record, after 128 for the header */

enum { MSEED_INT16 = 1, MSEED_INT32 = 3, MSEED_FLOAT32 = 4, MSEED_FLOAT64 = 5 }; /* the encodings that are written */

/* Each code is ended and padded with NULs, so that ids compare as bytes. */
typedef struct mseed_id {
    char network[3], station[6], location[3], channel[4];
} mseed_id;

typedef struct mseed_record {
    mseed_id id;
    char quality; /* 'D', 'R', 'Q' or 'M' */
    int size;     /* bytes */
    int encoding;
    int samples;        /* 0 for a record of text or events */
    double rate;        /* hertz */
    int64_t start, end; /* Unix microseconds of the first sample, and of the sample after the last */
    int tick;           /* microseconds that `start` and `end` are rounded to */
} mseed_record;

/* Whether the first MSEED_MIN_SIZE bytes start as a record does. */
bool mseed_has_signature(const uint8_t *bytes);

/* The type of a record with no samples: the letter of a SEED volume's control header, ' ' for noise, or else 0. */
char mseed_control_type(const uint8_t *bytes);

/* Parses a header from at least MSEED_MIN_SIZE bytes. False unless the bytes are a record that contains all its
 * samples, which libmseed 2 does not check. */
bool mseed_parse(const uint8_t *bytes, size_t size, mseed_record *record);

/* NULL for an unknown encoding. */
const char *mseed_encoding_name(int encoding);

/* Bytes in a sample of a known encoding; 0 if the samples are compressed. */
int mseed_encoding_width(int encoding);

/* "NET.STA.LOC.CHA" */
#define MSEED_NAME_SIZE sizeof(mseed_id)
void mseed_name(const mseed_id *id, char name[MSEED_NAME_SIZE]);

/* mseed_decode() and mseed_encode() call libmseed, and are thread-safe. */

/* Gives the record's samples. GSIG_ERROR_DATA, with no message, if they are damaged. */
gsig_status mseed_decode(const uint8_t *bytes, const mseed_record *record, double *values);

/* Makes a record from the id, quality, encoding, samples, rate and start. False if a record cannot express them. For an
 * encoding of integers, the values must be whole and within its range. */
bool mseed_encode(const mseed_record *record, int64_t sequence, const double *values, uint8_t bytes[MSEED_PACKED_SIZE]);

#endif
