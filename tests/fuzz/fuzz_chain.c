/* The input is a chain, a NUL and the file of coefficients "c". The chain is parsed, and planned with no device. */
#include "fuzz.h"

#include <string.h>

/* Whether the chain could read a file outside the scratch folder. */
static bool may_leave_folder(const gsig_parsed_chain *chain)
{
    const char *path;
    for (int i = 0; (path = gsig_parsed_chain_file(chain, i)); i++)
        if (strchr(path, '/') || !strcmp(path, ".."))
            return true;
    return false;
}

static void plan(const char *text, const gsig_format *input)
{
    gsig_op *chain;
    if (gsig_chain_create(NULL, &GSIG_CHAIN_PARAMS(.text = text), input, &chain)) {
        REQUIRE(!chain);
        return;
    }
    REQUIRE(!gsig_chain_check(gsig_chain_describe(chain)));
    gsig_op_destroy(chain);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = take_text(&data, &size);
    gsig_parsed_chain *parsed;
    if (!gsig_chain_parse(text, &parsed) && !may_leave_folder(parsed)) {
        scratch_write("c", data, size);
        if (gsig_parsed_chain_stage(parsed, 0)->op->input == GSIG_MEDIA_IMAGES)
            plan(text, &GSIG_IMAGE_FORMAT(.width = 64, .height = 48, .pixels = GSIG_PIXELS_YUV420P, .rate = 25));
        else
            plan(text, &GSIG_FORMAT(.rate = 8000, .channels = 2, .dtype = size % 2 ? GSIG_COMPLEX64 : GSIG_INT16));
        scratch_leave();
    }
    gsig_parsed_chain_destroy(parsed);
    free(text);
    return 0;
}
