/* Internal functions of gsig_source, for the pipeline and the writers. */
#ifndef IO_SOURCE_SOURCE_H
#define IO_SOURCE_SOURCE_H

#include "core/common.h"

#include <gpusig/sink.h>
#include <gpusig/source.h>

/* The source's name in messages. */
const char *source_name(const gsig_source *source);

struct input *source_input(gsig_source *source);

/* The path as it was given; NULL for a memory source. */
const char *source_path(const gsig_source *source);

/* The type that holds the source's samples, or the parts of complex samples, as they are stored. */
gsig_sample_type source_sample_type(const gsig_source *source);

/* The bits in a stored integer, if the file says; else 0. */
int source_bits(const gsig_source *source);

/* Fails if the source has no rate, with a message that says that `user` needs a rate. */
gsig_status source_require_rate(const gsig_source *source, const char *user);

/* Whether the source is an array of one axis. `source` may be NULL. */
bool source_is_flat(const gsig_source *source);

/* The extension of the container for an output that names none; NULL is WAV. */
const char *source_extension(const gsig_source *source);

/* For a writer of the same format: the source's reader, if it is of this class and no single channel was asked for.
 * `source` may be NULL. */
struct reader_class;
struct reader *source_reader(gsig_source *source, const struct reader_class *cls);

/* The reader that has the file's metadata, whatever its class and whichever channels were asked for. */
const struct reader *source_whole_reader(const gsig_source *source);

/* Fails if the source is two real channels that may be I and Q, and its params neither set `iq` nor name the channels.
 * `demodulator` is the operator that needs to know. */
gsig_status source_require_iq_choice(const gsig_source *source, const char *demodulator);

/* The reader's frames, of which the source's format may have only some channels. */
typedef struct source_frames {
    gsig_format format;
    const struct reader_channel *channels;
    const int *picks; /* for each channel of the source's format, its index in `channels` */
    uint32_t speakers;
    bool regridded; /* as in the reader */
} source_frames;

source_frames source_all_channels(const gsig_source *source);

/* Call before source_read_all() if the channels that the params' columns leave out are needed. */
void source_read_unchosen(gsig_source *source);

/* gsig_source_read() for all of the reader's channels. */
gsig_status source_read_all(gsig_source *source, void *data, int64_t frames, int64_t *got);

/* Finds the annotations now, so that a failure is reported and no later gsig_source_annotation() reads the input. */
gsig_status source_annotate(gsig_source *source);

/* If the parts are groups of a table's rows: the columns that name the groups, and this part's values in those columns.
 * Else NULL. */
const char *source_groups_by(const gsig_source *source);
const char *source_group(const gsig_source *source);

/* The next frame to be read. */
int64_t source_position(const gsig_source *source);

/* The params that the source was opened with. */
const gsig_source_params *source_params(const gsig_source *source);

/* All of the file's signals, if its format has parts; see io/recording/parts.h. */
const struct file_signal *source_signals(const gsig_source *source);

/* Opens another part of the file that `whole` reads. `whole` must outlive the new source. The two share warnings and
 * interruption, so read only one at a time. `layout` is a frame_layout, and `longest_gap` is for its part 0; see
 * io/reader.h. */
gsig_status source_open_part(gsig_source *whole, int part, int layout, int64_t longest_gap, gsig_source **source);

/* The reader's native_writer and has_spans. */
const struct writer_class *source_native_writer(const gsig_source *source);
bool source_has_spans(const gsig_source *source);

/* Adds a warning about how the source's samples were processed or stored. `source` may be NULL. */
void source_warn(gsig_source *source, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* All of a memory source's frames; the data is NULL for any other source. */
gsig_block source_memory(const gsig_source *source);

/* gsig_source_read() for a memory source, which points the block at the frames and copies nothing. */
gsig_status source_read_in_place(gsig_source *source, gsig_block *block);

#endif
