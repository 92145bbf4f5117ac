/* Every format that is read or written. */
#include "pipeline/io/reader.h"
#include "pipeline/io/writer.h"

extern const reader_class reader_wav;
extern const writer_class writer_npy, writer_wav;

const reader_class *const reader_classes[] = { &reader_wav, NULL };

const container containers[] = {
    { .extension = "wav", .writer = &writer_wav },
    { .extension = "npy", .writer = &writer_npy },
    { 0 },
};
