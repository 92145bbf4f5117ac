#include "io/mseed/record.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

/* Byte offsets in the fixed header. */
enum {
    QUALITY = 6,
    STATION = 8,
    LOCATION = 13,
    CHANNEL = 15,
    NETWORK = 18,
    YEAR = 20,
    DAY = 22,
    HOUR = 24,
    MINUTE = 25,
    SECOND = 26,
    TICKS = 28,
    SAMPLES = 30,
    RATE_FACTOR = 32,
    RATE_MULTIPLIER = 34,
    ACTIVITY = 36,
    CORRECTION = 40,
    DATA_OFFSET = 44,
    FIRST_BLOCKETTE = 46,
    FIXED_SIZE = 48,
};
enum { CORRECTED = 0x02, LEAP_SECOND = 0x10 };                 /* activity flags */
enum { EXACT_RATE = 100, DATA_ONLY = 1000, EXTENSION = 1001 }; /* blockettes */

#define TICK        100 /* microseconds */
#define MIN_RATE    1e-7
#define MAX_RATE    2e9
#define STEIM_FRAME 64 /* bytes, of at most 105 samples */

static const struct encoding {
    const char *name;
    int width; /* bytes in a sample; 0 if they are compressed */
} encodings[] = {
    [1] = { "16-bit integers", 2 },
    [3] = { "32-bit integers", 4 },
    [4] = { "32-bit float", 4 },
    [5] = { "64-bit float", 8 },
    [10] = { "Steim-1", 0 },
    [11] = { "Steim-2", 0 },
    [12] = { "GEOSCOPE", 3 },
    [13] = { "GEOSCOPE", 2 },
    [14] = { "GEOSCOPE", 2 },
    [16] = { "CDSN", 2 },
    [30] = { "SRO", 2 },
    [32] = { "DWWSSN", 2 },
};

typedef struct header {
    const uint8_t *bytes;
    bool little_endian;
} header;

static int get16(header h, int at)
{
    return h.bytes[at + h.little_endian] << 8 | h.bytes[at + !h.little_endian];
}

static uint32_t get32(header h, int at)
{
    return (uint32_t)get16(h, at + 2 * h.little_endian) << 16 | (uint32_t)get16(h, at + 2 * !h.little_endian);
}

static bool has_date(header h)
{
    return get16(h, YEAR) >= 1900 && get16(h, YEAR) <= 2100 && get16(h, DAY) >= 1 && get16(h, DAY) <= 366;
}

/* The header does not state its byte order, so the order that gives a valid date is taken. */
static header orient(const uint8_t *bytes)
{
    return (header){ bytes, !has_date((header){ bytes, false }) };
}

static bool has_sequence_number(const uint8_t *bytes)
{
    for (int i = 0; i < QUALITY; i++)
        if (!isdigit(bytes[i]) && bytes[i] != ' ' && bytes[i])
            return false;
    return true;
}

char mseed_control_type(const uint8_t *bytes)
{
    const char type = (char)bytes[QUALITY];
    if (!has_sequence_number(bytes) || !type || !strchr("VAST ", type))
        return 0;
    for (int i = QUALITY + 1; i < (type == ' ' ? FIXED_SIZE : STATION); i++)
        if (bytes[i] != ' ' && (type == ' ' || bytes[i] != '*'))
            return 0;
    return type;
}

bool mseed_has_signature(const uint8_t *bytes)
{
    return has_sequence_number(bytes) && bytes[QUALITY] && strchr("DRQM", bytes[QUALITY]) &&
           (bytes[QUALITY + 1] == ' ' || !bytes[QUALITY + 1]) && bytes[HOUR] < 24 && bytes[MINUTE] < 60 &&
           bytes[SECOND] <= 60 && has_date(orient(bytes));
}

static void take_code(char *to, size_t size, const uint8_t *from)
{
    for (size_t i = 0; i < size - 1; i++)
        if (from[i] > ' ' && from[i] <= '~')
            *to++ = (char)from[i];
}

static int64_t take_start(header h)
{
    struct tm t = { .tm_year = get16(h, YEAR) - 1900,
                    .tm_mday = get16(h, DAY),
                    .tm_hour = h.bytes[HOUR],
                    .tm_min = h.bytes[MINUTE],
                    .tm_sec = h.bytes[SECOND] };
    const int64_t correction = h.bytes[ACTIVITY] & CORRECTED ? 0 : (int32_t)get32(h, CORRECTION);
    return (int64_t)timegm(&t) * 1000000 + (get16(h, TICKS) + correction) * TICK;
}

/* Each of the factor and the multiplier multiplies if it is positive, and divides if it is negative. */
static double take_rate(header h)
{
    const double factor = (int16_t)get16(h, RATE_FACTOR), multiplier = (int16_t)get16(h, RATE_MULTIPLIER);
    return factor ? fmax(factor, 1) * fmax(multiplier, 1) / (fmax(-factor, 1) * fmax(-multiplier, 1)) : 0;
}

static void take_blockette(header h, int at, mseed_record *r)
{
    const int type = get16(h, at);
    if (type == DATA_ONLY && h.bytes[at + 6] <= 20) {
        r->encoding = h.bytes[at + 4];
        r->size = 1 << h.bytes[at + 6];
    } else if (type == EXTENSION) {
        r->start += (int8_t)h.bytes[at + 5];
        r->tick = 1;
    } else if (type == EXACT_RATE) {
        float rate;
        memcpy(&rate, &(uint32_t){ get32(h, at + 4) }, sizeof(rate));
        if (rate && rate != (float)r->rate) /* else the header's fraction is more exact */
            r->rate = rate;
    }
}

static bool holds_samples(header h, const mseed_record *r)
{
    const int offset = get16(h, DATA_OFFSET), room = r->size - offset;
    if (!mseed_encoding_name(r->encoding) || offset < FIXED_SIZE || !(r->rate >= MIN_RATE && r->rate <= MAX_RATE))
        return false;
    const int width = encodings[r->encoding].width;
    return r->samples <= (width ? room / width : room / STEIM_FRAME * 105);
}

bool mseed_parse(const uint8_t *bytes, size_t size, mseed_record *r)
{
    if (!mseed_has_signature(bytes))
        return false;
    const header h = orient(bytes);
    *r = (mseed_record){ .quality = (char)bytes[QUALITY],
                         .samples = get16(h, SAMPLES),
                         .rate = take_rate(h),
                         .start = take_start(h),
                         .tick = TICK };
    take_code(r->id.network, sizeof(r->id.network), bytes + NETWORK);
    take_code(r->id.station, sizeof(r->id.station), bytes + STATION);
    take_code(r->id.location, sizeof(r->id.location), bytes + LOCATION);
    take_code(r->id.channel, sizeof(r->id.channel), bytes + CHANNEL);
    for (int at = get16(h, FIRST_BLOCKETTE), least = FIXED_SIZE; at >= least && (size_t)at + 8 <= size;) {
        take_blockette(h, at, r);
        least = at + 4;
        at = get16(h, at + 2);
    }

    if (!r->encoding || !r->rate)
        r->samples = 0;
    if (r->size < MSEED_MIN_SIZE || (r->samples && !holds_samples(h, r)))
        return false;
    if (r->samples)
        r->end = r->start + llround(r->samples / r->rate * 1e6) - (bytes[ACTIVITY] & LEAP_SECOND ? 1000000 : 0);
    return true;
}

const char *mseed_encoding_name(int encoding)
{
    return encoding < COUNT(encodings) ? encodings[encoding].name : NULL;
}

int mseed_encoding_width(int encoding)
{
    return encodings[encoding].width;
}

void mseed_name(const mseed_id *id, char name[MSEED_NAME_SIZE])
{
    snprintf(name, MSEED_NAME_SIZE, "%s.%s.%s.%s", id->network, id->station, id->location, id->channel);
}
