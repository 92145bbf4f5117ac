/* Converts samples between the types that blocks hold and the encodings that files store. */
#ifndef IO_PCM_H
#define IO_PCM_H

#include "core/common.h"

#include <gpusig/sink.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "little-endian samples are read and written in place");

typedef enum pcm_kind { PCM_INTEGER, PCM_FLOAT, PCM_ALAW, PCM_ULAW } pcm_kind;

/* Integers are left-justified in their bytes. One-byte integers are unsigned. */
typedef struct pcm_encoding {
    pcm_kind kind;
    int width; /* bytes, from 1 to 8 */
    bool big_endian;
} pcm_encoding;

/* The narrowest type that holds the encoding's samples; past 32 bits, float64 scaled to ±1. */
gsig_dtype pcm_dtype(pcm_encoding encoding);

/* Whether the stored bytes are already of type pcm_dtype(). */
bool pcm_is_native(pcm_encoding encoding);

/* Reverses the bytes of each sample. */
void pcm_swap(uint8_t *data, size_t count, size_t width);

/* Converts to pcm_dtype(). May change `from`, and reads one byte past it. */
void pcm_decode(pcm_encoding encoding, void *to, uint8_t *from, size_t count);

/* The dtype that holds a sample type in memory: 24 bits are the top of an int32. */
gsig_dtype pcm_holder(gsig_sample_type type);

/* The sample type that matches a real dtype, or the parts of a complex dtype. */
gsig_sample_type pcm_sample_type(gsig_dtype dtype);

/* Converts real samples to pcm_holder(type). Integers are rounded to nearest, ties to even, and saturated. Returns how
 * many were saturated or NaN, which becomes 0. */
int64_t pcm_encode(gsig_sample_type type, void *to, gsig_dtype dtype, const void *from, size_t count);

/* As pcm_encode(), from float64 to 8 bits. */
int64_t pcm_encode8(int8_t *to, const double *from, size_t count);

/* Converts integers to floating point in place. `data` has room for the result. */
void pcm_widen(gsig_dtype to, void *data, gsig_dtype from, size_t count);

/* Copies `count` channels of interleaved frames of that format, in the order of `picks`. */
void pcm_gather(void *to, const void *from, const gsig_format *format, int64_t frames, const int *picks, int count);

/* Packs the top 24 bits of each sample, and writes one byte past them. */
void pcm_pack24(uint8_t *to, const int32_t *from, size_t count);

#endif
