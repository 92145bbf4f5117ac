/* Arrays as text. */
#include "core/array.h"

#include <gpusig/array_arrange.h>
#include <gpusig/array_file.h>

#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <string.h>

#define THRESHOLD  1000 /* elements, past which only the edges are shown */
#define EDGE_ITEMS 3
#define MAX_DIGITS 8
#define LINE_WIDTH 75
#define CELL_SIZE  64

typedef struct array_printer {
    FILE *file;
    gsig_dtype dtype; /* the array's own type */
    strided shown;    /* on the host, in the widest type of its kind */
    unsigned cut;     /* a bit for each axis whose middle is left out */
    int width;        /* of the widest element */
} array_printer;

static int format_real(char *text, size_t size, double x, bool single, bool with_sign)
{
    int digits = 1;
    for (; isfinite(x) && digits < MAX_DIGITS; digits++) {
        char trial[CELL_SIZE];
        snprintf(trial, sizeof(trial), "%.*g", digits, x);
        if ((single ? strtof(trial, NULL) : strtod(trial, NULL)) == x)
            break;
    }
    const int whole = fabs(x) >= 1 && fabs(x) < 1e8 ? (int)log10(fabs(x)) + 1 : 0; /* digits that %g must not drop */
    const int length = snprintf(text, size, with_sign ? "%+.*g" : "%.*g", MAX(digits, whole), isnan(x) ? fabs(x) : x);
    return strpbrk(text, ".en") ? length : length + snprintf(text + length, size - (size_t)length, ".");
}

static int format_element(const array_printer *p, int64_t index, char text[CELL_SIZE])
{
    const void *data = p->shown.data;
    const bool single = !dtype_is_double(p->dtype);
    if (p->dtype == GSIG_BOOL)
        return snprintf(text, CELL_SIZE, "%s", ((const int64_t *)data)[index] ? "True" : "False");
    if (dtype_is_integer(p->dtype))
        return snprintf(text, CELL_SIZE, "%" PRId64, ((const int64_t *)data)[index]);
    const double *parts = (const double *)data + index * dtype_parts(p->dtype);
    int length = format_real(text, CELL_SIZE / 2, parts[0], single, false);
    if (!dtype_is_complex(p->dtype))
        return length;
    length += format_real(text + length, CELL_SIZE / 2 - 1, parts[1], single, true);
    return length + snprintf(text + length, 2, "j");
}

/* Prints the separator before item `i` of an axis. Rows wrap, and each outer axis adds a blank line. */
static void separate(const array_printer *p, int axis, int64_t i)
{
    const int ndim = p->shown.ndim, per_line = MAX((LINE_WIDTH - 2 * ndim + 1) / (p->width + 1), 1);
    const int breaks = axis < ndim - 1 ? ndim - 1 - axis : !(i % per_line);
    for (int again = 0; again <= (p->cut & 1U << axis && i == EDGE_ITEMS); again++)
        fprintf(p->file, "%s%.*s%*s", again ? "..." : "", breaks, "\n\n\n\n\n\n\n", breaks ? axis + 1 : 1, "");
}

static void print_axis(const array_printer *p, int axis, int64_t first) /* NOLINT(misc-no-recursion): once an axis */
{
    if (axis == p->shown.ndim) {
        char text[CELL_SIZE];
        format_element(p, first, text);
        fprintf(p->file, "%*s", p->width, text);
        return;
    }
    fputc('[', p->file);
    for (int64_t i = 0; i < p->shown.shape[axis]; i++) {
        if (i)
            separate(p, axis, i);
        print_axis(p, axis + 1, first + i * p->shown.strides[axis]);
    }
    fputc(']', p->file);
}

static gsig_status write_text(array_printer *p)
{
    const locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    if (!plain)
        return fail_memory();
    const locale_t before = uselocale(plain);
    for (int64_t i = 0; i < strided_size(&p->shown); i++) {
        char text[CELL_SIZE];
        const int length = format_element(p, i, text);
        p->width = MAX(p->width, length);
    }
    if (strided_size(&p->shown))
        print_axis(p, 0, 0);
    else
        fputs("[]", p->file);
    uselocale(before);
    freelocale(plain);
    return fputc('\n', p->file) == EOF || ferror(p->file) ? fail_errno("cannot print an array") : GSIG_OK;
}

static gsig_status print(const gsig_array *array, FILE *file)
{
    array_printer p = { .file = file, .dtype = array->view.dtype };
    gsig_array *shown, *edges[2];
    TRY(array_view(array, &array->view, &shown));
    for (int d = 0; gsig_array_size(array) > THRESHOLD && d < array->view.ndim; d++) {
        if (array->view.shape[d] <= 2L * EDGE_ITEMS)
            continue;
        for (int end = 0; end < 2; end++)
            TRY(gsig_array_slice(shown, d, end * (array->view.shape[d] - EDGE_ITEMS), EDGE_ITEMS, 1, &edges[end]));
        TRY(gsig_concatenate(edges, COUNT(edges), d, &shown));
        p.cut |= 1U << d;
    }
    TRY(gsig_array_astype(
        shown, dtype_is_integer(p.dtype) ? GSIG_INT64 : dtype_floating(true, dtype_is_complex(p.dtype)), &shown));
    p.shown = shown->view;
    p.shown.data = malloc(strided_bytes(&p.shown) + 1);
    gsig_status status = p.shown.data ? gsig_array_to_host(shown, p.shown.data) : fail_memory();
    status = status ? status : write_text(&p);
    free(p.shown.data);
    return status;
}

gsig_status gsig_array_print(const gsig_array *array, FILE *file)
{
    RETURN_SCOPED(array, print(array, file), NULL);
}
