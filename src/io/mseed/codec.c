/* All use of libmseed, 2 or 3. It is given one record in memory at a time, never a path. Its settings and its log are
 * global, so calls are serialised, and the log is captured here rather than printed. */
#include "io/mseed/record.h"

#include <libmseed.h>
#include <pthread.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MAX_SEQUENCE 999999

typedef struct packing {
    uint8_t *bytes;
    int records;
} packing;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* A Steim record ends with a check on its last sample. A mismatch is reported only in the log. */
static _Thread_local bool mismatch;

static void note(const char *message)
{
    mismatch |= strstr(message, "integrity") != NULL;
}

static void take_record(char *bytes, int size, void *user)
{
    packing *p = user;
    if (!p->records++ && size == MSEED_PACKED_SIZE)
        memcpy(p->bytes, bytes, MSEED_PACKED_SIZE);
}

#ifdef NSTMODULUS /* libmseed 3 */

typedef MS3Record library_record;

static bool unpack(char *bytes, int size, library_record **r)
{
    ms_loginit(note, NULL, note, NULL);
    return msr3_parse(bytes, (uint64_t)size, r, MSF_UNPACKDATA, 0) == MS_NOERROR;
}

static library_record *describe(const mseed_record *from, int64_t sequence)
{
    (void)sequence; /* libmseed 3 does not number records */
    ms_loginit(note, NULL, note, NULL);
    library_record *r = msr3_init(NULL);
    if (!r)
        return NULL;
    mseed_id id = from->id;
    snprintf(r->sid, sizeof(r->sid), "FDSN:%s_%s_%s_%.1s_%.1s_%.1s", id.network, id.station, id.location, id.channel,
             id.channel + 1, id.channel + 2);
    r->pubversion = (uint8_t)(strcspn("RDQM", (char[]){ from->quality, 0 }) + 1);
    r->starttime = from->start * 1000;
    return r;
}

static void pack(library_record *r, packing *to)
{
    msr3_pack(r, take_record, to, NULL, MSF_FLUSHDATA | MSF_PACKVER2, 0);
}

static void release(library_record **r)
{
    msr3_free(r);
}

#else

typedef MSRecord library_record;

static void note_text(char *message) /* NOLINT(readability-non-const-parameter): libmseed 2's type */
{
    note(message);
}

static bool unpack(char *bytes, int size, library_record **r)
{
    ms_loginit(note_text, NULL, note_text, NULL);
    return msr_unpack(bytes, size, r, 1, 0) == MS_NOERROR;
}

/* Whether a float is nearer to the rate than the header's fraction is. */
static bool needs_float(double rate)
{
    int16_t factor, multiplier;
    return ms_genfactmult(rate, &factor, &multiplier) ||
           fabs((float)rate - rate) < fabs(ms_nomsamprate(factor, multiplier) - rate);
}

static library_record *describe(const mseed_record *from, int64_t sequence)
{
    ms_loginit(note_text, NULL, note_text, NULL);
    library_record *r = msr_init(NULL);
    if (!r)
        return NULL;
    memcpy(r->network, from->id.network, sizeof(from->id.network));
    memcpy(r->station, from->id.station, sizeof(from->id.station));
    memcpy(r->location, from->id.location, sizeof(from->id.location));
    memcpy(r->channel, from->id.channel, sizeof(from->id.channel));
    r->dataquality = from->quality;
    r->sequence_number = (int32_t)(sequence % MAX_SEQUENCE + 1);
    r->starttime = from->start;
    r->byteorder = 1;

    /* Packing fills these in: the record's form, the microseconds, and the rate. */
    char zeros[sizeof(struct blkt_100_s)] = "";
    if (!msr_addblockette(r, zeros, sizeof(struct blkt_1000_s), 1000, 0) ||
        !msr_addblockette(r, zeros, sizeof(struct blkt_1001_s), 1001, 0) ||
        (needs_float(from->rate) && !msr_addblockette(r, zeros, sizeof(struct blkt_100_s), 100, 0)))
        msr_free(&r);
    return r;
}

static void pack(library_record *r, packing *to)
{
    msr_pack(r, take_record, to, NULL, 1, 0);
}

static void release(library_record **r)
{
    msr_free(r);
}

#endif

static void widen(const library_record *r, double *values)
{
    for (int64_t i = 0; i < r->numsamples; i++)
        values[i] = r->sampletype == 'i'   ? ((const int32_t *)r->datasamples)[i]
                    : r->sampletype == 'f' ? (double)((const float *)r->datasamples)[i]
                                           : ((const double *)r->datasamples)[i];
}

gsig_status mseed_decode(const uint8_t *bytes, const mseed_record *record, double *values)
{
    /* libmseed gets a copy, since it may write to the record, with spare bytes, since 24-bit samples are read four
     * bytes at a time. */
    char *copy = calloc((size_t)record->size + 8, 1);
    if (!copy)
        return fail_memory();
    memcpy(copy, bytes, (size_t)record->size);
    library_record *r = NULL;
    mismatch = false;
    pthread_mutex_lock(&lock);
    const bool unpacked = unpack(copy, record->size, &r);
    pthread_mutex_unlock(&lock);

    const bool whole =
        unpacked && !mismatch && r->numsamples == record->samples && r->sampletype && strchr("ifd", r->sampletype);
    if (whole)
        widen(r, values);
    release(&r);
    free(copy);
    return whole ? GSIG_OK : GSIG_ERROR_DATA;
}

bool mseed_encode(const mseed_record *record, int64_t sequence, const double *values,
                  uint8_t bytes[MSEED_PACKED_SIZE]) /* NOLINT(readability-non-const-parameter): written through `to` */
{
    union {
        int32_t integers[MSEED_PACKED_DATA / sizeof(int16_t)];
        float floats[MSEED_PACKED_DATA / sizeof(float)];
    } narrow;
    for (int i = 0; i < record->samples && record->encoding != MSEED_FLOAT64; i++) {
        if (record->encoding == MSEED_FLOAT32)
            narrow.floats[i] = (float)values[i];
        else
            narrow.integers[i] = (int32_t)values[i];
    }

    packing to = { .bytes = bytes };
    pthread_mutex_lock(&lock);
    library_record *r = describe(record, sequence);
    if (r) {
        r->samprate = record->rate;
        r->reclen = MSEED_PACKED_SIZE;
        r->encoding = (int8_t)record->encoding;
        r->sampletype = (char)(record->encoding == MSEED_FLOAT64 ? 'd' : record->encoding == MSEED_FLOAT32 ? 'f' : 'i');
        r->samplecnt = r->numsamples = record->samples;
        r->datasamples = record->encoding == MSEED_FLOAT64 ? (void *)values : &narrow;
        pack(r, &to);
        r->datasamples = NULL;
    }
    pthread_mutex_unlock(&lock);
    release(&r);
    return to.records == 1;
}
