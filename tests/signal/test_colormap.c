/* The maps are built in OKLab, and judged here in CIELAB, which shares none of its constants. */
#include <gpusig/colormap.h>

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define STEPS 33 /* coarse enough that rounding to 8 bits is small beside a step */

typedef struct lab {
    double l, a, b;
} lab;

static double decode_srgb(uint8_t code)
{
    const double v = code / 255.0;
    return v <= 0.04045 ? v / 12.92 : pow((v + 0.055) / 1.055, 2.4);
}

static double compress(double t)
{
    return t > 216 / 24389.0 ? cbrt(t) : (24389 / 27.0 * t + 16) / 116;
}

static lab to_cielab(const uint8_t *rgb)
{
    const double r = decode_srgb(rgb[0]), g = decode_srgb(rgb[1]), b = decode_srgb(rgb[2]);
    const double x = compress((0.4124 * r + 0.3576 * g + 0.1805 * b) / 0.9505);
    const double y = compress(0.2126 * r + 0.7152 * g + 0.0722 * b);
    const double z = compress((0.0193 * r + 0.1192 * g + 0.9505 * b) / 1.089);
    return (lab){ 116 * y - 16, 500 * (x - y), 200 * (y - z) };
}

static void sample_map(int index, lab colours[STEPS])
{
    uint8_t rgb[STEPS][3];
    assert_int_equal(gsig_colormap(gsig_colormap_name(index), STEPS, (uint8_t *)rgb), GSIG_OK);
    for (int i = 0; i < STEPS; i++)
        colours[i] = to_cielab(rgb[i]);
}

static void lightness_changes_evenly(void **state)
{
    (void)state;
    for (int map = 0; gsig_colormap_name(map); map++) {
        lab colours[STEPS];
        sample_map(map, colours);
        const double mean = (colours[STEPS - 1].l - colours[0].l) / (STEPS - 1);
        assert_true(fabs(mean) * (STEPS - 1) > 90);
        for (int i = 1; i < STEPS; i++) {
            const double ratio = (colours[i].l - colours[i - 1].l) / mean;
            if (ratio < 0.75 || ratio > 1.25)
                fail_msg("%s: step %d is %.2f of the mean", gsig_colormap_name(map), i, ratio);
        }
    }
}

/* A corner in the path shows as a band. A just noticeable difference is about 2.3. */
static void the_path_has_no_corners(void **state)
{
    (void)state;
    for (int map = 0; gsig_colormap_name(map); map++) {
        lab c[STEPS];
        sample_map(map, c);
        for (int i = 1; i < STEPS - 1; i++) {
            const double off = hypot(c[i].a - (c[i - 1].a + c[i + 1].a) / 2, c[i].b - (c[i - 1].b + c[i + 1].b) / 2);
            if (off > 2.3)
                fail_msg("%s: colour %d is %.1f from between its neighbours", gsig_colormap_name(map), i, off);
        }
    }
}

static void grey_is_neutral(void **state)
{
    (void)state;
    uint8_t rgb[256][3];
    assert_int_equal(gsig_colormap("grey", 256, (uint8_t *)rgb), GSIG_OK);
    for (int i = 0; i < 256; i++)
        assert_true(rgb[i][0] == rgb[i][1] && rgb[i][1] == rgb[i][2]);
    assert_int_equal(rgb[255][0], 255);
}

static void bad_arguments_are_named(void **state)
{
    (void)state;
    uint8_t rgb[2][3];
    assert_int_equal(gsig_colormap("gray", 2, (uint8_t *)rgb), GSIG_ERROR_INVALID);
    assert_non_null(strstr(gsig_last_error(), "did you mean 'grey'"));
    assert_int_equal(gsig_colormap("grey", 1, (uint8_t *)rgb), GSIG_ERROR_INVALID);
    assert_int_equal(gsig_colormap(NULL, 2, (uint8_t *)rgb), GSIG_ERROR_INVALID);
    assert_string_equal(gsig_colormap_name(0), "ember");
    assert_null(gsig_colormap_name(-1));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lightness_changes_evenly),
        cmocka_unit_test(the_path_has_no_corners),
        cmocka_unit_test(grey_is_neutral),
        cmocka_unit_test(bad_arguments_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
