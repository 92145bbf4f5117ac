/* Tables that are compressed with gzip. */
#ifndef IO_TABLE_TEXT_GZIP_H
#define IO_TABLE_TEXT_GZIP_H

#include "io/sink/output.h"
#include "io/source/input.h"

/* Unpacks the start of a stream into `unpacked`. `got` is 0 if the stream is not gzip. */
gsig_status gzip_peek(const uint8_t *stream, size_t size, uint8_t *unpacked, size_t room, size_t *got);

/* Replaces a gzip input by its unpacked contents. `truncated` is set if the stream ends early; other damage is an
 * error. */
gsig_status gzip_unpack(input *in, bool *truncated);

bool is_gzip_name(const char *path);

/* The separator that .csv or .tsv stands for, with or without .gz after it; 0 for other names. */
char separator_by_name(const char *path);

typedef struct gzip_packer gzip_packer;

gsig_status gzip_start(gzip_packer **packer);
void gzip_free(gzip_packer *packer);

/* Compresses to the output. With `last`, it also ends the stream. */
gsig_status gzip_write(gzip_packer *packer, gsig_output *output, const void *data, size_t size, bool last);

#endif
