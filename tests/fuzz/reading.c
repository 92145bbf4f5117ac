/* Uses a source as a job would, and holds it to what source.h promises. */
#include "fuzz.h"

#include "core/params/text.h"
#include "io/audio/declared.h"
#include "io/audio/metadata/metadata.h"
#include "io/audio/ogg.h"
#include "io/formats.h"
#include "io/source/source.h"

#include <math.h>
#include <string.h>

#define BLOCK_FRAMES 61
#define MAX_BLOCKS   64 /* a regridded table can be far longer than its file */

/* Stands in for libsndfile and FFmpeg: it reads a sound file's metadata, and no samples. */
static gsig_status open_metadata(reader *r)
{
    r->format = GSIG_FORMAT(.channels = 6, .rate = 8000);
    TRY(ogg_probe(&r->input, &(ogg_info){ 0 }));
    TRY(declared_check(r));
    TRY(metadata_collect(r));
    if (r->n_chunks)
        snprintf(r->container, sizeof(r->container), "sound");
    return metadata_interpret(r, NULL);
}

static gsig_status read_nothing(reader *r, void *data, int64_t frames, int64_t *got)
{
    (void)r, (void)data, (void)frames;
    *got = 0;
    return GSIG_OK;
}

static const reader_class reader_metadata = {
    .name = "gpusig", .state_size = 1, .open = open_metadata, .read = read_nothing
};

__typeof__(format_probe) __real_format_probe, __wrap_format_probe;

/* The linker puts this in place of format_probe(), so that no input goes on to libsndfile or FFmpeg. */
gsig_status __wrap_format_probe(input *in, const gsig_source_params *params, probe_score *score,
                                const file_format **found)
{
    static const file_format metadata = { .name = "metadata", .reader = &reader_metadata };
    TRY(__real_format_probe(in, params, score, found));
    if (*found && *score <= PROBE_WEAK_SIGNATURE) {
        *found = &metadata;
        *score = PROBE_NO;
    }
    return GSIG_OK;
}

static bool is_utf8(const char *text)
{
    return text_is_utf8(text, strlen(text));
}

static void check_description(const gsig_source *source)
{
    const gsig_format *format = gsig_source_format(source);
    REQUIRE(format->rate > 0 && isfinite(format->rate));
    REQUIRE(format->length >= 0 || !gsig_source_describe(source)->length_exact);
    for (int i = 0; i < format->channels; i++)
        REQUIRE(is_utf8(gsig_source_channel(source, i)->name) && is_utf8(gsig_source_channel(source, i)->unit));
    const gsig_decision *decision;
    for (int i = 0; (decision = gsig_source_decision(source, i)); i++)
        REQUIRE(*decision->subject && decision->choice && decision->reason);
}

/* A writer that keeps its source's form parses more of it, such as a table's times and text. */
static void read_blocks(gsig_source *source)
{
    gsig_format format = *gsig_source_format(source);
    if (format.length % 2 && isfinite(2 * format.rate)) { /* as if it were resampled */
        format.rate *= 2;
        format.length = GSIG_UNKNOWN;
    }
    gsig_output *output;
    gsig_sink *sink;
    REQUIRE(!gsig_output_open(&GSIG_OUTPUT_PARAMS(.path = "out"), &output));
    gsig_status written = gsig_sink_open(
        output, &GSIG_SINK_PARAMS(.container = source_extension(source), .like = source), &format, &sink);

    const size_t frame_size = gsig_format_frame_size(&format);
    gsig_block block = GSIG_BLOCK(.data = malloc(BLOCK_FRAMES * frame_size), .capacity = BLOCK_FRAMES);
    REQUIRE(block.data);
    int64_t frames = 0;
    for (int i = 0; i < MAX_BLOCKS && !gsig_source_read(source, &block) && block.frames; i++) {
        frames += block.frames;
        written = written ? written : gsig_sink_write(sink, &block);
    }
    if (!written && !gsig_sink_finish(sink))
        REQUIRE(!remove("out"));
    gsig_sink_close(sink);
    gsig_output_close(output);

    if (!gsig_source_seek(source, frames / 2) && !gsig_source_read(source, &block))
        REQUIRE(block.frames >= MIN(frames - frames / 2, BLOCK_FRAMES));
    free(block.data);
}

void read_source(gsig_source_params params)
{
    params.rate_optional = true;
    for (int parts = 1; params.part < parts; params.part++) {
        gsig_source *source;
        if (gsig_source_open(&params, &source)) {
            REQUIRE(!source && strstr(gsig_last_error(), "in.")); /* the file, or the other of its pair */
            return;
        }
        parts = gsig_source_describe(source)->parts;
        check_description(source);
        read_blocks(source);
        gsig_source_close(source);
    }
}
