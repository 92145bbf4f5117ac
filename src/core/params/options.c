#include "core/params/options.h"
#include "core/params/text.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static double auto_value(const gsig_option_info *info)
{
    return info->min <= GSIG_AUTO ? (double)NAN : GSIG_AUTO;
}

static bool is_auto(const gsig_option_info *info, double value)
{
    return info->allows_auto && (isnan(auto_value(info)) ? isnan(value) : value == GSIG_AUTO);
}

static double read_number(const option *opt, const void *params)
{
    const void *field = (const char *)params + opt->offset;
    return opt->info.type == GSIG_OPTION_INT ? (double)*(const int64_t *)field : *(const double *)field;
}

static gsig_status check_range(const gsig_option_info *info, double value)
{
    if (value >= info->min && value <= info->max)
        return GSIG_OK;
    return FAIL(GSIG_ERROR_INVALID, "%s is %.15g; the range is %.15g to %.15g", info->name, value, info->min,
                info->max);
}

static gsig_status fail_choice(const gsig_option_info *info, const char *given)
{
    char list[256] = "";
    size_t used = 0;
    for (int i = 0; info->choices[i] && used < sizeof(list); i++) {
        const char *before = !i ? "" : info->choices[i + 1] ? ", " : " or ";
        used += (size_t)snprintf(list + used, sizeof(list) - used, "%s%s", before, info->choices[i]);
    }
    return FAIL(GSIG_ERROR_INVALID, "%s is %s, not '%s'", info->name, list, given);
}

static int choice_value(const option *opt, int index)
{
    return opt->values ? opt->values[index] : index;
}

/* NULL if the value is not among the choices. */
static const char *choice_name(const option *opt, int value)
{
    int i = 0;
    while (opt->info.choices[i] && choice_value(opt, i) != value)
        i++;
    return opt->info.choices[i];
}

static gsig_status parse_number(const gsig_option_info *info, const char *text, double *value)
{
    if (info->allows_auto && !strcmp(text, "auto")) {
        *value = auto_value(info);
        return GSIG_OK;
    }
    if (info->type == GSIG_OPTION_HZ) {
        if (gsig_parse_hz(text, value))
            return FAIL(GSIG_ERROR_INVALID, "%s: %s", info->name, gsig_last_error());
    } else {
        const bool whole = info->type == GSIG_OPTION_INT;
        const char *rest = text_to_real(text, value);
        if (!rest || *rest || (whole && *value != floor(*value)))
            return FAIL(GSIG_ERROR_INVALID, "%s is a %snumber, not '%s'", info->name, whole ? "whole " : "", text);
    }
    return check_range(info, *value);
}

gsig_status option_parse(const option *opt, const char *text, void *params)
{
    const gsig_option_info *info = &opt->info;
    void *field = (char *)params + opt->offset;
    double number;
    switch (info->type) {
    case GSIG_OPTION_INT:
        TRY(parse_number(info, text, &number));
        *(int64_t *)field = (int64_t)number;
        return GSIG_OK;
    case GSIG_OPTION_REAL:
    case GSIG_OPTION_HZ:
        return parse_number(info, text, field);
    case GSIG_OPTION_BOOL:
        *(bool *)field = !strcmp(text, "true");
        if (*(bool *)field || !strcmp(text, "false"))
            return GSIG_OK;
        return FAIL(GSIG_ERROR_INVALID, "%s is true or false, not '%s'", info->name, text);
    case GSIG_OPTION_CHOICE:
        for (int i = 0; info->choices[i]; i++) {
            if (!strcmp(text, info->choices[i])) {
                *(int *)field = choice_value(opt, i);
                return GSIG_OK;
            }
        }
        return fail_choice(info, text);
    case GSIG_OPTION_TEXT:
        *(const char **)field = text;
        break;
    }
    return GSIG_OK;
}

static gsig_status check_choice(const option *opt, int value)
{
    if (choice_name(opt, value))
        return GSIG_OK;
    char given[16];
    snprintf(given, sizeof(given), "%d", value);
    return fail_choice(&opt->info, given);
}

const char *option_text(const option *opt, const void *params)
{
    return *(const char *const *)((const char *)params + opt->offset);
}

double option_number(const option *opt, const void *params)
{
    if (opt->info.type == GSIG_OPTION_BOOL)
        return *(const bool *)((const char *)params + opt->offset);
    if (opt->info.type == GSIG_OPTION_CHOICE || opt->info.type == GSIG_OPTION_TEXT)
        return NAN;
    const double value = read_number(opt, params);
    return is_auto(&opt->info, value) ? (double)NAN : value;
}

static bool is_missing(const option *opt, const void *params)
{
    if (opt->info.type == GSIG_OPTION_TEXT)
        return !option_text(opt, params);
    if (opt->info.type == GSIG_OPTION_CHOICE)
        return opt->info.required && *(const int *)((const char *)params + opt->offset) == GSIG_AUTO;
    if (opt->info.type == GSIG_OPTION_INT)
        return opt->info.required && *(const int64_t *)((const char *)params + opt->offset) == INT64_MIN;
    return opt->info.required && isnan(read_number(opt, params));
}

void option_unset(const option *opt, void *params)
{
    void *field = (char *)params + opt->offset;
    if (opt->info.type == GSIG_OPTION_TEXT)
        *(const char **)field = NULL;
    else if (opt->info.type == GSIG_OPTION_CHOICE)
        *(int *)field = GSIG_AUTO;
    else if (opt->info.type == GSIG_OPTION_INT)
        *(int64_t *)field = INT64_MIN;
    else if (opt->info.type != GSIG_OPTION_BOOL)
        *(double *)field = NAN;
}

gsig_status option_check(const option *opt, const void *params)
{
    const gsig_option_info *info = &opt->info;
    const void *field = (const char *)params + opt->offset;
    if (is_missing(opt, params))
        return FAIL(GSIG_ERROR_INVALID, "%s is not set", info->name);
    if (info->type == GSIG_OPTION_BOOL || info->type == GSIG_OPTION_TEXT)
        return GSIG_OK;
    if (info->type == GSIG_OPTION_CHOICE)
        return check_choice(opt, *(const int *)field);
    return is_auto(info, read_number(opt, params)) ? GSIG_OK : check_range(info, read_number(opt, params));
}

void option_print(const option *opt, const void *params, char *text, size_t size)
{
    const gsig_option_info *info = &opt->info;
    const void *field = (const char *)params + opt->offset;
    if (is_missing(opt, params))
        snprintf(text, size, "%s", "");
    else if (info->type == GSIG_OPTION_BOOL)
        snprintf(text, size, "%s", *(const bool *)field ? "true" : "false");
    else if (info->type == GSIG_OPTION_CHOICE)
        snprintf(text, size, "%s", choice_name(opt, *(const int *)field));
    else if (info->type == GSIG_OPTION_TEXT)
        snprintf(text, size, "%s", option_text(opt, params));
    else if (is_auto(info, read_number(opt, params)))
        snprintf(text, size, "auto");
    else
        text_from_real(read_number(opt, params), text, size);
}
