/* Colour maps, as curves through Björn Ottosson's OKLab space: lightness is a straight line, so equal steps of level
 * look equal and survive printing in grey, while chroma and hue follow Bézier curves, which have no corners to show
 * as false bands. */
#include <gpusig/colormap.h>

#include "core/params/text.h"

#include <math.h>
#include <string.h>

#define KNOTS 6

typedef struct colormap {
    const char *name;
    double lightness[2];  /* at the lowest level and at the highest */
    double chroma[KNOTS]; /* as much as keeps the curve inside sRGB */
    double hue[KNOTS];    /* degrees */
} colormap;

static const colormap maps[] = {
    { .name = "ember",
      .lightness = { 0.05, 0.985 },
      .chroma = { 0.032, 0.17, 0.271, 0.165, 0.167, 0.049 },
      .hue = { 272, 270, 318, 388, 428, 465 } },
    { .name = "lagoon",
      .lightness = { 0.05, 0.97 },
      .chroma = { 0.03, 0.13, 0.085, 0.03, 0.23, 0.12 },
      .hue = { 295, 272, 235, 170, 135, 108 } },
    { .name = "ice",
      .lightness = { 0.05, 0.99 },
      .chroma = { 0.031, 0.114, 0.293, 0.058, 0.18, 0.005 },
      .hue = { 285, 278, 265, 240, 210, 195 } },
    { .name = "paper",
      .lightness = { 1, 0.06 },
      .chroma = { 0, 0.135, 0.214, 0.215, 0.184, 0.047 },
      .hue = { 470, 450, 385, 325, 280, 275 } },
    { .name = "grey", .lightness = { 0.05, 1 } },
};

static double bezier(const double *knots, double t)
{
    double points[KNOTS];
    memcpy(points, knots, sizeof(points));
    for (int n = KNOTS - 1; n > 0; n--)
        for (int i = 0; i < n; i++)
            points[i] += t * (points[i + 1] - points[i]);
    return points[0];
}

/* OKLab's L from Okhsl's Lr, the lightness that is perceived beside a white. Even steps of L itself would waste a tenth
 * of the map on blacks that no screen tells apart. */
static double undo_toe(double seen)
{
    const double k1 = 0.206, k2 = 0.03;
    return seen * (seen + k1) * (1 + k2) / ((seen + k2) * (1 + k1));
}

/* Returns whether the colour lies inside sRGB. */
static bool oklab_to_linear(double lightness, double a, double b, double rgb[3])
{
    double l = lightness + 0.3963377774 * a + 0.2158037573 * b;
    double m = lightness - 0.1055613458 * a - 0.0638541728 * b;
    double s = lightness - 0.0894841775 * a - 1.2914855480 * b;
    l *= l * l;
    m *= m * m;
    s *= s * s;
    rgb[0] = +4.0767416621 * l - 3.3077115913 * m + 0.2309699292 * s;
    rgb[1] = -1.2684380046 * l + 2.6097574011 * m - 0.3413193965 * s;
    rgb[2] = -0.0041960863 * l - 0.7034186147 * m + 1.7076147010 * s;
    return fmin(rgb[0], fmin(rgb[1], rgb[2])) >= 0 && fmax(rgb[0], fmax(rgb[1], rgb[2])) <= 1;
}

static uint8_t encode_srgb(double linear)
{
    linear = fmin(fmax(linear, 0), 1);
    return (uint8_t)lround(255 * (linear <= 0.0031308 ? 12.92 * linear : 1.055 * pow(linear, 1 / 2.4) - 0.055));
}

static void sample(const colormap *map, double t, uint8_t *rgb)
{
    const double lightness = undo_toe(map->lightness[0] + t * (map->lightness[1] - map->lightness[0]));
    const double hue = bezier(map->hue, t) * M_PI / 180;
    double chroma = bezier(map->chroma, t), linear[3];

    /* Where the curve grazes the edge of sRGB it gives up chroma, never lightness. */
    while (!oklab_to_linear(lightness, chroma * cos(hue), chroma * sin(hue), linear) && chroma > 0)
        chroma = fmax(chroma - 0.0005, 0);
    for (int i = 0; i < 3; i++)
        rgb[i] = encode_srgb(linear[i]);
}

gsig_status gsig_colormap(const char *name, int n, uint8_t *rgb)
{
    if (!name || !rgb || n < 2)
        return FAIL(GSIG_ERROR_INVALID, "a colour map needs a name and room for at least 2 colours");

    suggestion nearest = { .typed = name };
    for (const colormap *map = maps; map < maps + COUNT(maps); map++) {
        if (!strcmp(name, map->name)) {
            for (int i = 0; i < n; i++)
                sample(map, (double)i / (n - 1), rgb + (size_t)3 * i);
            return GSIG_OK;
        }
        suggestion_offer(&nearest, map->name);
    }
    return FAIL(GSIG_ERROR_INVALID, "there is no colour map '%s' (only ember, lagoon, ice, paper and grey)%s", name,
                suggestion_hint(&nearest));
}

const char *gsig_colormap_name(int index)
{
    return index >= 0 && index < COUNT(maps) ? maps[index].name : NULL;
}
