/* The header of EDF, EDF+, BDF and BDF+: fields of padded text. Data records follow it, each with a fixed count of
 * little-endian integers for each signal in turn. */
#ifndef IO_EDF_HEADER_H
#define IO_EDF_HEADER_H

#include "io/reader.h"
#include "io/sink/output.h"

#define EDF_BLOCK      256              /* bytes of header for the file, and for each signal */
#define EDF_MAX_NUMBER 99999999         /* in eight characters */
#define EDF_TEXT(size) (3 * (size) + 1) /* holds a field of Windows-1252 as UTF-8 */

enum { LOW, HIGH };
typedef char edf_number[EDF_TEXT(8)];

typedef struct edf_signal {
    char label[EDF_TEXT(16)], transducer[EDF_TEXT(80)], unit[EDF_TEXT(8)], filters[EDF_TEXT(80)], notes[EDF_TEXT(32)];
    edf_number physical[2], digital[2], samples_text;

    bool annotations;
    int64_t samples;   /* samples per record */
    int64_t offset;    /* the signal's byte offset in a record */
    double gain, base; /* a value is base + gain x its integer */
} edf_signal;

typedef struct edf_header {
    int width; /* bytes in a sample: 2, or 3 for BDF */
    char kind; /* 'C' or 'D' for the continuous and discontinuous kinds of EDF+, else 0 */
    char patient[EDF_TEXT(80)], recording[EDF_TEXT(80)], notes[EDF_TEXT(44)];
    edf_number duration_text;
    double duration; /* of a record, in seconds */
    double start;    /* whole Unix seconds, or NaN */
    int64_t records; /* -1 if the header does not say */
    int64_t size;    /* bytes before the first record */
    int64_t record_size;
    int n_signals;
    edf_signal *signals; /* freed by the caller */
} edf_header;

/* The bytes in a sample, from a file's first block; 0 if the file is neither EDF nor BDF. */
int edf_width(const uint8_t head[EDF_BLOCK]);
gsig_status edf_read_header(reader *r, edf_header *h);
gsig_status edf_write_header(gsig_output *output, const edf_header *h);

/* Sets the offsets and the size of a record, from the signals' samples. */
void edf_lay_out(edf_header *h);

/* Sets the gain and base from the four limits. False if the limits are unusable. */
bool edf_calibrate(edf_signal *s);

/* NaN if the text is not a number. */
double edf_parse(const char *text);

/* Prints the nearest number of eight characters that is not above a LOW limit `value`, or not below a HIGH one. The
 * number has an exponent only if digits alone would be off by more than `slack`. */
void edf_print_limit(edf_number text, double value, int side, double slack);

/* Prints the nearest number of eight characters with no exponent. Returns its value, or 0 if there is none. */
double edf_print_duration(edf_number text, double seconds);

/* Whether the header's two digits can hold the year. */
bool edf_holds_time(double start);

static inline int32_t edf_largest(int width)
{
    return (1 << (8 * width - 1)) - 1;
}

static inline int32_t edf_load(const uint8_t *at, int width)
{
    return width == 2 ? at[0] + (int8_t)at[1] * 256 : at[0] + at[1] * 256 + (int8_t)at[2] * 65536;
}

static inline void edf_store(uint8_t *at, int width, int32_t value)
{
    at[0] = (uint8_t)value;
    at[1] = (uint8_t)((uint32_t)value >> 8);
    if (width == 3)
        at[2] = (uint8_t)((uint32_t)value >> 16);
}

#endif
