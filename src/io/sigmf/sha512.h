/* SHA-512 (FIPS 180-4), SigMF's checksum. */
#ifndef IO_SIGMF_SHA512_H
#define IO_SIGMF_SHA512_H

#include <stddef.h>
#include <stdint.h>

#define SHA512_BLOCK  128 /* bytes */
#define SHA512_DIGITS 128

typedef struct sha512 {
    uint64_t state[8];
    uint64_t size; /* bytes so far */
    uint8_t block[SHA512_BLOCK];
} sha512;

void sha512_start(sha512 *s);
void sha512_add(sha512 *s, const uint8_t *data, size_t size);

/* Gives the digest in lower-case hexadecimal. */
void sha512_finish(sha512 *s, char text[SHA512_DIGITS + 1]);

#endif
