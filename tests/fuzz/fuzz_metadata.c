/* The input is a sound file of any container. Its metadata is read, and written again in every scheme. */
#include "fuzz.h"

#include "core/params/text.h"
#include "io/audio/metadata/schemes.h"

static void put_wav(buffer *b, kept *k)
{
    b->big_endian = false;
    riff_write(b, k, &form_riff);
    riff_write(b, k, &form_w64);
}

static void write_each_scheme(gsig_source *source)
{
    static const struct {
        unsigned kinds;
        kept_writer *write;
    } schemes[] = {
        { 1U << CHUNK_RIFF | 1U << CHUNK_ID3, put_wav },
        { 1U << CHUNK_AIFF | 1U << CHUNK_ID3, aiff_write },
        { 1U << CHUNK_CAF, caf_write },
        { 1U << CHUNK_COMMENT, flac_write },
    };
    writer w = { .origin = source, .format = *gsig_source_format(source), .type = GSIG_SAMPLE_S16 };
    REQUIRE(!gsig_output_open(&GSIG_OUTPUT_PARAMS(.path = "out"), &w.output));
    for (int i = 0; i < COUNT(schemes); i++) {
        buffer b = { .big_endian = true };
        REQUIRE(!buffer_close(&b, kept_write(&b, &w, 3 * w.format.rate, schemes[i].kinds, schemes[i].write)));
    }
    gsig_output_close(w.output);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    gsig_source *source;
    scratch_write("in.sound", data, size);
    if (!gsig_source_open(&GSIG_SOURCE_PARAMS(.path = "in.sound"), &source)) {
        const gsig_tag *tag;
        for (int i = 0; (tag = gsig_source_tag(source, i)); i++)
            REQUIRE(text_is_utf8(tag->key, strlen(tag->key)) && text_is_utf8(tag->value, strlen(tag->value)));
        write_each_scheme(source);
        gsig_source_close(source);
    }
    scratch_leave();
    return 0;
}
