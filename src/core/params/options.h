/* Option tables: one row gives a params field its name, range and help, and reads and writes it as text. */
#ifndef CORE_PARAMS_OPTIONS_H
#define CORE_PARAMS_OPTIONS_H

#include "core/common.h"

#include <gpusig/op.h>

/* The field is an int64_t (INT), a double (REAL, HZ), a bool, an enum (CHOICE) or a const char * (TEXT).
 * "auto" is GSIG_AUTO, or NaN where that is a value in range. A required one defaults to NaN, NULL, INT64_MIN, or
 * for a choice GSIG_AUTO; a bool is never required. */
typedef struct option {
    gsig_option_info info;
    size_t offset;
    const int *values;                     /* the field's value for each choice's name; NULL counts from 0 */
    bool (*names_file)(const char *value); /* for TEXT: whether the operator reads that path; NULL is never */
} option;

/* A row for the field of the same name: OPTION(gsig_x_params, size, .type = GSIG_OPTION_INT, ...). */
#define OPTION(params_type, field, ...)                                                                                \
    {                                                                                                                  \
        .info = { .name = #field, __VA_ARGS__ }, .offset = offsetof(params_type, field)                                \
    }

/* As OPTION, for a choice among some of an enum's values. */
#define OPTION_AMONG(params_type, field, among, ...)                                                                   \
    {                                                                                                                  \
        .info = { .name = #field, .type = GSIG_OPTION_CHOICE, __VA_ARGS__ }, .offset = offsetof(params_type, field),   \
        .values = (among)                                                                                              \
    }

#define OPTION_TEXT_SIZE 64 /* enough for option_print() of any type but TEXT */

/* A TEXT field points into `text`, which is not copied. */
gsig_status option_parse(const option *opt, const char *text, void *params);
void option_unset(const option *opt, void *params); /* gives it the default of a required option */
gsig_status option_check(const option *opt, const void *params);
double option_number(const option *opt, const void *params);    /* NaN for auto, a choice or text */
const char *option_text(const option *opt, const void *params); /* of a TEXT option */
void option_print(const option *opt, const void *params, char *text, size_t size);

#endif
