/* A parsed chain: what it lists, how it grows, and the operators that are made from it. */
#include "support/support.h"

#include <math.h>
#include <string.h>

static gsig_parsed_chain *parsed(const char *text)
{
    gsig_parsed_chain *chain;
    assert_ok(gsig_chain_parse(text, &chain));
    return chain;
}

static void assert_describes(const gsig_parsed_chain *chain, double rate, const char *expected)
{
    gsig_op *op;
    assert_ok(gsig_chain_create(NULL, &GSIG_CHAIN_PARAMS(.parsed_chain = chain), &GSIG_FORMAT(.rate = rate), &op));
    assert_string_equal(gsig_chain_describe(op), expected);
    gsig_op_destroy(op);
}

static void stages_have_every_value(void **state)
{
    (void)state;
    char text[] = "notch=1k:harmonics=3, sos='a,b.txt',convolve=1 2 1:luma=true,convolve=k.npy,fir=h.wav";
    gsig_parsed_chain *chain = parsed(text);
    memset(text, 0, sizeof(text));

    const gsig_stage *notch = gsig_parsed_chain_stage(chain, 0), *fir = gsig_parsed_chain_stage(chain, 4);
    assert_ptr_equal(notch->op, gsig_op_info_find("notch"));
    assert_int_equal(notch->n_values, 3);
    assert_string_equal(notch->values[0].text, "1000");
    assert_true(notch->values[0].number == 1000 && notch->values[1].number == 30 && notch->values[2].number == 3);
    assert_true(gsig_parsed_chain_stage(chain, 2)->values[3].number == 1);
    assert_string_equal(fir->values[1].text, "auto");
    assert_true(isnan(fir->values[0].number) && isnan(fir->values[1].number));
    assert_null(gsig_parsed_chain_stage(chain, 5));
    assert_null(gsig_parsed_chain_stage(chain, -1));

    assert_string_equal(gsig_parsed_chain_file(chain, 0), "a,b.txt");
    assert_string_equal(gsig_parsed_chain_file(chain, 1), "k.npy");
    assert_string_equal(gsig_parsed_chain_file(chain, 2), "h.wav");
    assert_null(gsig_parsed_chain_file(chain, 3));
    assert_null(gsig_parsed_chain_file(chain, -1));
    gsig_parsed_chain_destroy(chain);
}

static void a_chain_grows_or_stays_as_it_was(void **state)
{
    (void)state;
    gsig_parsed_chain *chain, *other = parsed("gain=-6");
    assert_ok(gsig_parsed_chain_create_empty(&chain));
    assert_describes(chain, 8000, "copy");
    assert_ok(gsig_parsed_chain_append(chain, "notch", &(gsig_setting){ "freq", "50" }, 1));
    assert_fails(gsig_parsed_chain_append(chain, "notch", NULL, 0), GSIG_ERROR_INVALID, "notch: freq is not set");
    assert_fails(gsig_parsed_chain_append(chain, "notch", &(gsig_setting){ "frq", "1" }, 1), GSIG_ERROR_INVALID, "frq");
    assert_fails(gsig_parsed_chain_append(chain, "knotch", NULL, 0), GSIG_ERROR_INVALID, "no operator");
    assert_ok(gsig_parsed_chain_extend(chain, other));
    gsig_parsed_chain_destroy(other);
    assert_describes(chain, 8000, "notch=50:q=30:harmonics=1,gain=-6");

    for (int i = 0; i < 6; i++)
        assert_ok(gsig_parsed_chain_extend(chain, chain));
    assert_ok(gsig_parsed_chain_append(chain, "copy", NULL, 0));
    assert_fails(gsig_parsed_chain_extend(chain, chain), GSIG_ERROR_INVALID, "at most 256 stages");
    assert_non_null(gsig_parsed_chain_stage(chain, 128));
    assert_null(gsig_parsed_chain_stage(chain, 129));
    gsig_parsed_chain_destroy(chain);
}

static void planning_leaves_the_chain_unchanged(void **state)
{
    (void)state;
    gsig_parsed_chain *chain = parsed("gain=1"), *filter = parsed("copy,lowpass=3k:design=cheby1");
    assert_ok(gsig_parsed_chain_extend(chain, filter));
    assert_describes(chain, 8000, "gain=1,copy,lowpass=3000:order=4:design=cheby1:ripple=1");
    assert_string_equal(gsig_parsed_chain_stage(chain, 2)->values[3].text, "auto");

    gsig_op *op;
    const gsig_format slow = GSIG_FORMAT(.rate = 4000);
    assert_fails(gsig_chain_create(NULL, &GSIG_CHAIN_PARAMS(.parsed_chain = chain), &slow, &op), GSIG_ERROR_INVALID,
                 "\n  gain=1,copy,lowpass=3k:design=cheby1\n              ^");
    assert_fails(gsig_chain_create(NULL, &GSIG_CHAIN_PARAMS(.text = "copy", .parsed_chain = chain), &slow, &op),
                 GSIG_ERROR_INVALID, "both");
    gsig_parsed_chain_destroy(filter);
    gsig_parsed_chain_destroy(chain);
}

static unsigned changes_between(const gsig_format *a, const gsig_format *b)
{
    const bool size = a->width != b->width || a->height != b->height || a->pixel_aspect != b->pixel_aspect;
    const bool colours =
        a->pixels != b->pixels || a->range != b->range || a->matrix != b->matrix || a->siting != b->siting;
    return (a->rate != b->rate ? GSIG_OP_CHANGES_RATE : 0) |
           (a->channels != b->channels ? GSIG_OP_CHANGES_CHANNELS : 0) | (size ? GSIG_OP_CHANGES_SIZE : 0) |
           (colours ? GSIG_OP_CHANGES_COLOURS : 0) | (a->scan != b->scan ? GSIG_OP_CHANGES_SCAN : 0);
}

static void traits_match_what_planning_changes(void **state)
{
    (void)state;
    const char *const texts[] = { "resample=3k", "channelize=4", "lowpass=1k", "shift=1k",    "am_demod",  "fm_demod",
                                  "gain=3",      "savgol=5:2",   "crop=32x16", "scale=32x32", "rotate=90", "format=rgb",
                                  "rotate=0",    "blur=1",       "sobel",      "equalize",    "denoise" };
    const gsig_format samples = GSIG_FORMAT(.rate = 8000, .dtype = GSIG_COMPLEX64);
    const gsig_format images = GSIG_IMAGE_FORMAT(.width = 64, .height = 48, .pixels = GSIG_PIXELS_YUV420P,
                                                 .scan = GSIG_SCAN_TOP_FIRST, .siting = GSIG_SITING_LEFT);
    const unsigned not_in_format = GSIG_OP_NEEDS_RATE | GSIG_OP_CHANGES_UNIT | GSIG_OP_DEMODULATES;
    for (int i = 0; i < COUNT(texts); i++) {
        gsig_parsed_chain *chain = parsed(texts[i]);
        const bool on_images = gsig_parsed_chain_stage(chain, 0)->op->input == GSIG_MEDIA_IMAGES;
        gsig_op *op;
        assert_ok(
            gsig_chain_create(NULL, &GSIG_CHAIN_PARAMS(.parsed_chain = chain), on_images ? &images : &samples, &op));
        assert_int_equal(gsig_parsed_chain_traits(chain) & ~not_in_format,
                         changes_between(gsig_op_input_format(op), gsig_op_output_format(op)));
        gsig_op_destroy(op);
        gsig_parsed_chain_destroy(chain);
    }
}

static void traits_depend_on_values(void **state)
{
    (void)state;
    gsig_parsed_chain *chain = parsed("savgol=5:2:deriv=1,savgol=5:2:deriv=1:delta=2,deemphasis,am_demod");
    const unsigned expected[] = { 0, GSIG_OP_CHANGES_UNIT, GSIG_OP_NEEDS_RATE, GSIG_OP_DEMODULATES };
    for (int i = 0; i < COUNT(expected); i++)
        assert_int_equal(gsig_parsed_chain_stage(chain, i)->traits, expected[i]);
    gsig_parsed_chain_destroy(chain);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stages_have_every_value),
        cmocka_unit_test(a_chain_grows_or_stays_as_it_was),
        cmocka_unit_test(planning_leaves_the_chain_unchanged),
        cmocka_unit_test(traits_match_what_planning_changes),
        cmocka_unit_test(traits_depend_on_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
