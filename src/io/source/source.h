/* What a pipeline needs of a source beyond reading it. */
#ifndef IO_SOURCE_SOURCE_H
#define IO_SOURCE_SOURCE_H

#include "core/common.h"

#include <gpusig/sink.h>
#include <gpusig/source.h>

/* What messages call it. */
const char *source_name(const gsig_source *source);

struct input *source_input(gsig_source *source);

/* As it was given; NULL for memory. */
const char *source_path(const gsig_source *source);

/* The type that holds its samples, or the parts of complex ones, as they are stored. */
gsig_sample_type source_sample_type(const gsig_source *source);

/* Of a stored integer, if the file says; else 0. */
int source_bits(const gsig_source *source);

/* Fails, saying that `user` needs it, if the source has no rate. */
gsig_status source_require_rate(const gsig_source *source, const char *user);

/* Whether it is an array of one axis. `source` may be NULL. */
bool source_is_flat(const gsig_source *source);

/* Of the container that it stays in if the output names none; NULL is WAV. */
const char *source_extension(const gsig_source *source);

/* For a writer of the same format: the source's reader, if it is of this class and no single channel was asked for.
 * `source` may be NULL. */
struct reader_class;
struct reader *source_reader(gsig_source *source, const struct reader_class *cls);

/* The reader that has the file's metadata, whatever its class and whichever channels were asked for. */
const struct reader *source_whole_reader(const gsig_source *source);

/* Fails if the source is two real channels that may be I and Q, and its params say neither that they are nor, by
 * naming them, that they are not. `demodulator` is the operator that needs to know. */
gsig_status source_require_iq_choice(const gsig_source *source, const char *demodulator);

/* The reader's frames, of which the source's format may have only some channels. */
typedef struct source_frames {
    gsig_format format;
    const struct reader_channel *channels;
    const int *picks; /* for each channel of the source's format, which of these it is */
    uint32_t speakers;
} source_frames;

source_frames source_all_channels(const gsig_source *source);

/* gsig_source_read() for those frames. */
gsig_status source_read_all(gsig_source *source, void *data, int64_t frames, int64_t *got);

/* Finds the annotations now, so that a failure is reported and no later call for one reads the input. */
gsig_status source_annotate(gsig_source *source);

/* If its parts are groups of a table's rows: the columns that name them, and this part's cells there. Else NULL. */
const char *source_groups_by(const gsig_source *source);
const char *source_group(const gsig_source *source);

/* The next frame to be read. */
int64_t source_position(const gsig_source *source);

/* As it was opened. */
const gsig_source_params *source_params(const gsig_source *source);

/* All of the file's signals, if it is of a format that has parts; see io/recording/parts.h. */
const struct file_signal *source_signals(const gsig_source *source);

/* Another part of the file that `whole` reads, which must outlive it. They share warnings and interruption, so only one
 * of them is read at a time. `layout` is a frame_layout, and `longest_gap` is for its part 0; see io/reader.h. */
gsig_status source_open_part(gsig_source *whole, int part, int layout, int64_t longest_gap, gsig_source **source);

/* As in its reader. */
const struct writer_class *source_native_writer(const gsig_source *source);
bool source_has_spans(const gsig_source *source);

/* Adds a warning about what became of its samples. `source` may be NULL. */
void source_warn(gsig_source *source, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* All of a memory source's frames; the data is NULL for any other source. */
gsig_block source_memory(const gsig_source *source);

/* gsig_source_read() for a memory source, which points the block at the frames and copies nothing. */
gsig_status source_lend(gsig_source *source, gsig_block *block);

#endif
