/* The input is a chain, a NUL and the file of coefficients "c". The chain is parsed, and planned with no device. */
#include "fuzz.h"

#include "pipeline/chain/parse.h"

#include <string.h>

/* Whether any value could name a file outside the scratch folder. */
static bool may_leave_folder(const chain_text *chain)
{
    for (const chain_stage *stage = chain->stages; stage < chain->stages + chain->count; stage++) {
        for (int i = 0; i < stage->class->n_options; i++) {
            const option *opt = &stage->class->options[i];
            const char *value = opt->info.type == GSIG_OPTION_TEXT ? option_text(opt, stage->params) : NULL;
            if (value && (strchr(value, '/') || !strcmp(value, "..")))
                return true;
        }
    }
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
    chain_text parsed;
    if (!chain_text_parse(&parsed, text) && !may_leave_folder(&parsed)) {
        scratch_write("c", data, size);
        if (parsed.stages[0].class->info.input == GSIG_MEDIA_IMAGES)
            plan(text, &GSIG_IMAGE_FORMAT(.width = 64, .height = 48, .pixels = GSIG_PIXELS_YUV420P, .rate = 25));
        else
            plan(text, &GSIG_FORMAT(.rate = 8000, .channels = 2, .dtype = size % 2 ? GSIG_COMPLEX64 : GSIG_INT16));
        scratch_leave();
    }
    chain_text_free(&parsed);
    free(text);
    return 0;
}
