/* Windows by name: the table of them, and the parser of "kaiser(8.6)". */
#include <gpusig/window.h>

#include "core/params/text.h"
#include "signal/window/shapes.h"

#include <gpusig/context.h>

#include <math.h>
#include <string.h>
#include <strings.h>

#define MAX_NAMES       5
#define MAX_NAMED       3 /* the most parameters that have a name and a range */
#define MAX_DEFAULTS    5
#define NAME_SIZE       48
#define SIDELOBE_MAX    1000  /* dB */
#define SHARE           32768 /* samples: the fewest that are worth a thread */
#define MAX_THREADS     8
#define LARGE           1e100
#define POSITIVE        .min = 0, .max = LARGE, .above_min = true
#define WITHIN(x)       .min = -(x), .max = (x)
#define COSINES(n, ...) .point = window_cosine_sum, .n_defaults = (n), .defaults = { __VA_ARGS__ }

typedef struct window_param {
    const char *name;
    double min, max;
    bool above_min, whole;
} window_param;

typedef struct window_class {
    const char *names[MAX_NAMES]; /* the window's name, then its aliases */
    const char *usage;            /* if it takes parameters */
    window_param params[MAX_NAMED];
    int n_required;
    bool variadic; /* its one parameter repeats */
    double defaults[MAX_DEFAULTS];
    int n_defaults;
    window_point_fn *point; /* set either `point` */
    window_half_fn *half;   /* or `half` */
    gsig_status (*check)(const window_shape *shape, int64_t n, bool symmetric);
} window_class;

static gsig_status check_dpss(const window_shape *shape, int64_t n, bool symmetric)
{
    (void)symmetric;
    if (n > 1 && shape->params[0] >= (double)n / 2)
        return FAIL(GSIG_ERROR_INVALID, "NW must be less than half the length, %lld", (long long)n);
    return GSIG_OK;
}

static gsig_status check_exponential(const window_shape *shape, int64_t n, bool symmetric)
{
    (void)n;
    if (symmetric && !isnan(shape->params[0]))
        return FAIL(GSIG_ERROR_INVALID, "a symmetric window takes no center; write exponential(none, TAU)");
    return GSIG_OK;
}

static gsig_status check_kaiser_bessel_derived(const window_shape *shape, int64_t n, bool symmetric)
{
    (void)shape;
    if (!symmetric)
        return FAIL(GSIG_ERROR_INVALID, "this window is only symmetric, and spectra use periodic windows");
    if (n % 2)
        return FAIL(GSIG_ERROR_INVALID, "the length must be even, not %lld", (long long)n);
    return GSIG_OK;
}

// clang-format off
static const window_class windows[] = {
    { .names = { "barthann", "brthan", "bth" }, .point = window_barthann },
    { .names = { "bartlett", "bart", "brt" }, .point = window_bartlett },
    { .names = { "blackman", "black", "blk" }, COSINES(3, 0.42, 0.5, 0.08) },
    { .names = { "blackmanharris", "blackharr", "bkh" }, COSINES(4, 0.35875, 0.48829, 0.14128, 0.01168) },
    { .names = { "bohman", "bman", "bmn" }, .point = window_bohman },
    { .names = { "boxcar", "box", "ones", "rect", "rectangular" }, COSINES(1, 1) },
    { .names = { "chebwin", "cheb" }, .usage = "chebwin(at)", .half = window_chebwin,
      .params = { { "at", WITHIN(SIDELOBE_MAX) } }, .n_required = 1 },
    { .names = { "cosine", "halfcosine" }, .point = window_cosine },
    { .names = { "dpss" }, .usage = "dpss(NW)", .half = window_dpss, .check = check_dpss,
      .params = { { "NW", POSITIVE } }, .n_required = 1 },
    { .names = { "exponential", "poisson" }, .usage = "exponential(center=none, tau=1)",
      .point = window_exponential, .check = check_exponential,
      .params = { { "center", WITHIN(LARGE) }, { "tau", POSITIVE } }, .defaults = { NAN, 1 }, .n_defaults = 2 },
    { .names = { "flattop", "flat", "flt" },
      COSINES(5, 0.21557895, 0.41663158, 0.277263158, 0.083578947, 0.006947368) },
    { .names = { "gaussian", "gauss", "gss" }, .usage = "gaussian(std)", .point = window_gaussian,
      .params = { { "std", POSITIVE } }, .n_required = 1 },
    { .names = { "general_cosine" }, .usage = "general_cosine(a0, a1, ...)", .point = window_cosine_sum,
      .params = { { "a weight", WITHIN(LARGE) } }, .n_required = 1, .variadic = true },
    { .names = { "general_gaussian", "general_gauss", "ggs" }, .usage = "general_gaussian(p, sig)",
      .point = window_general_gaussian, .params = { { "p", POSITIVE }, { "sig", POSITIVE } }, .n_required = 2 },
    { .names = { "general_hamming" }, .usage = "general_hamming(alpha)", .point = window_general_hamming,
      .params = { { "alpha", WITHIN(LARGE) } }, .n_required = 1 },
    { .names = { "hamming", "hamm", "ham" }, COSINES(2, 0.54, 0.46) },
    { .names = { "hann", "han" }, COSINES(2, 0.5, 0.5) },
    { .names = { "kaiser", "ksr" }, .usage = "kaiser(beta)", .half = window_kaiser,
      .params = { { "beta", WITHIN(KAISER_MAX_BETA) } }, .n_required = 1 },
    { .names = { "kaiser_bessel_derived", "kbd" }, .usage = "kaiser_bessel_derived(beta)",
      .half = window_kaiser_bessel_derived, .check = check_kaiser_bessel_derived,
      .params = { { "beta", WITHIN(KAISER_MAX_BETA) } }, .n_required = 1 },
    { .names = { "lanczos", "sinc" }, .point = window_lanczos },
    { .names = { "nuttall", "nutl", "nut" }, COSINES(4, 0.3635819, 0.4891775, 0.1365995, 0.0106411) },
    { .names = { "parzen", "parz", "par" }, .point = window_parzen },
    { .names = { "taylor", "taylorwin" }, .usage = "taylor(nbar=4, sll=30, norm=1)", .half = window_taylor,
      .params = { { "nbar", .min = 1, .max = TAYLOR_MAX_NBAR, .whole = true }, { "sll", .max = SIDELOBE_MAX },
                  { "norm", .max = 1, .whole = true } },
      .defaults = { 4, 30, 1 }, .n_defaults = 3 },
    { .names = { "triang", "triangle", "tri" }, .point = window_triang },
    { .names = { "tukey", "tuk" }, .usage = "tukey(alpha=0.5)", .point = window_tukey,
      .params = { { "alpha", WITHIN(LARGE) } }, .defaults = { 0.5 }, .n_defaults = 1 },
};
// clang-format on

static const char *usage_of(const window_class *class)
{
    return class->usage ? class->usage : class->names[0];
}

const char *gsig_window_usage(int index)
{
    return index >= 0 && index < COUNT(windows) ? usage_of(&windows[index]) : NULL;
}

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " ");
}

/* Looks up the first `length` characters of `text`, in which a space or hyphen stands for an underscore. */
static gsig_status find_class(const char *text, size_t length, const window_class **class)
{
    char name[NAME_SIZE] = "";
    memcpy(name, text, MIN(length, sizeof(name) - 1));
    for (char *gap = name; (gap = strpbrk(gap, " -"));)
        *gap = '_';

    suggestion nearest = { .typed = name };
    for (int rank = 0; rank < MAX_NAMES; rank++) { /* so that a hint prefers a name to an alias */
        for (int i = 0; i < COUNT(windows); i++) {
            const char *candidate = windows[i].names[rank];
            if (!candidate)
                continue;
            if (!strcasecmp(name, candidate)) {
                *class = &windows[i];
                return GSIG_OK;
            }
            suggestion_offer(&nearest, candidate);
        }
    }
    return FAIL(GSIG_ERROR_INVALID, "unknown window '%.*s'%s", (int)length, text,
                nearest.best ? suggestion_hint(&nearest) : "; the names are SciPy's, such as hann or kaiser(8.6)");
}

static gsig_status check_range(const window_param *param, double value)
{
    if (param->above_min && value <= param->min)
        return FAIL(GSIG_ERROR_INVALID, "%s must be above %g", param->name, param->min);
    if (value < param->min || value > param->max || (param->whole && value != floor(value)))
        return FAIL(GSIG_ERROR_INVALID, "%s must be %sfrom %g to %g", param->name,
                    param->whole ? "a whole number " : "", param->min, param->max);
    return GSIG_OK;
}

/* Reads parameter `index` and moves `text` past it. An optional parameter may be "none", which keeps its default. */
static gsig_status parse_param(const window_class *class, int index, const char **text, window_shape *shape)
{
    const int named = class->variadic ? 0 : index;
    if (index >= WINDOW_MAX_PARAMS || named >= MAX_NAMED || !class->params[named].name)
        return class->usage ? FAIL(GSIG_ERROR_INVALID, "too many parameters for %s", class->usage)
                            : FAIL(GSIG_ERROR_INVALID, "%s takes no parameters", class->names[0]);

    const char *start = skip_spaces(*text);
    if (index < class->n_defaults && !strncasecmp(start, "none", 4)) {
        *text = skip_spaces(start + 4);
        return GSIG_OK;
    }
    const char *end = text_to_real(start, &shape->params[index]);
    if (!end)
        return FAIL(GSIG_ERROR_INVALID, "%s must be a number", class->params[named].name);
    *text = skip_spaces(end);
    return check_range(&class->params[named], shape->params[index]);
}

/* `text` is "", "(a, b)" or ":a:b". */
static gsig_status parse_params(const window_class *class, const char *text, window_shape *shape)
{
    memcpy(shape->params, class->defaults, sizeof(class->defaults));

    const bool brackets = *text == '(';
    int count = 0;
    if (brackets && *skip_spaces(text + 1) == ')') {
        text = skip_spaces(text + 1);
    } else if (*text) {
        do {
            text++;
            TRY(parse_param(class, count++, &text, shape));
        } while (*text == (brackets ? ',' : ':'));
    }
    const bool complete = brackets ? *text == ')' && !*skip_spaces(text + 1) : !*text;
    if (!complete || count < class->n_required)
        return FAIL(GSIG_ERROR_INVALID, "write it as %s", usage_of(class));
    shape->n_params = MAX(count, class->n_defaults);
    return GSIG_OK;
}

typedef struct point_loop {
    window_point_fn *point;
    const window_shape *shape;
    int64_t count;
    int shares;
    double *values;
} point_loop;

static void fill_share(void *user, int index)
{
    const point_loop *loop = user;
    const int64_t each = div_up(loop->count, loop->shares), end = MIN((index + 1) * each, loop->count);
    for (int64_t i = index * each; i < end; i++)
        loop->values[i] = loop->point(loop->shape, i);
}

static void fill(const window_class *class, const window_shape *shape, int64_t n, double *values)
{
    const bool off_centre = class->point == window_exponential && !isnan(shape->params[0]);
    const int64_t computed = off_centre ? n : window_half(shape);
    point_loop loop = { class->point, shape, computed, (int)MIN(div_up(computed, SHARE), MAX_THREADS), values };
    if (class->half)
        class->half(shape, values);
    else
        gsig_parallel_for(loop.shares, loop.shares, fill_share, &loop);
    for (int64_t i = computed; i < n; i++)
        values[i] = values[shape->length - 1 - i];
}

/* Shortens `length` past `suffix` if the first `length` characters of `name` end in it. */
static bool drop_suffix(const char *name, size_t *length, const char *suffix)
{
    const size_t size = strlen(suffix);
    const bool found = *length > size && !strncasecmp(name + *length - size, suffix, size);
    *length -= found ? size : 0;
    return found;
}

static gsig_status parse(const char *spec, int64_t n, bool symmetric, const window_class **class, window_shape *shape)
{
    const char *name = skip_spaces(spec), *params = name + strcspn(name, "(:");
    size_t length = params - name;
    while (length && name[length - 1] == ' ')
        length--;
    if (drop_suffix(name, &length, "_symmetric"))
        symmetric = true;
    else if (drop_suffix(name, &length, "_periodic"))
        symmetric = false;
    TRY(find_class(name, length, class));

    /* A periodic window is the symmetric window of the next length, less its last value. */
    *shape = (window_shape){ .length = n + !symmetric };
    if (parse_params(*class, params, shape) || ((*class)->check && (*class)->check(shape, n, symmetric)))
        return FAIL(GSIG_ERROR_INVALID, "window '%s': %s", spec, gsig_last_error());
    return GSIG_OK;
}

bool window_is_cosine_sum(const char *spec, int64_t n, window_shape *shape)
{
    const window_class *class;
    return spec && !parse(spec, n, false, &class, shape) && class->point == window_cosine_sum && shape->length > n;
}

gsig_status window_for_taps(const char *spec, int64_t n, double *values)
{
    const window_class *class;
    window_shape shape;
    if (spec && !parse(spec, n, true, &class, &shape) && shape.length > n)
        return FAIL(GSIG_ERROR_UNSUPPORTED, "window '%s': taps with linear phase need a symmetric window", spec);
    return gsig_get_window(spec, n, GSIG_WINDOW_SYMMETRIC, values);
}

gsig_status gsig_get_window(const char *spec, int64_t n, gsig_window_symmetry symmetry, double *values)
{
    if (!spec)
        return FAIL(GSIG_ERROR_INVALID, "the window has no name");
    if (n < 0 || n > PTRDIFF_MAX / (int64_t)sizeof(double))
        return FAIL(GSIG_ERROR_INVALID, "a window cannot have %lld values", (long long)n);
    const bool symmetric = symmetry == GSIG_WINDOW_SYMMETRIC;
    if (!symmetric && symmetry != GSIG_WINDOW_PERIODIC)
        return FAIL(GSIG_ERROR_INVALID, "%d is not a gsig_window_symmetry", (int)symmetry);

    const window_class *class;
    window_shape shape;
    TRY(parse(spec, n, symmetric, &class, &shape));

    if (values && n == 1)
        values[0] = 1;
    else if (values && n > 1)
        fill(class, &shape, n, values);
    return GSIG_OK;
}
