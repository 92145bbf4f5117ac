#include "op_text.h"

#include <ctype.h>
#include <math.h>

/* A whole number with no limit has a bound of 2^53. */
static bool is_limit(double bound)
{
    return isfinite(bound) && fabs(bound) != 0x1p53;
}

void op_print_values(FILE *to, const gsig_option_info *option, const char *between)
{
    if (option->type == GSIG_OPTION_CHOICE) {
        for (int i = 0; option->choices[i]; i++)
            fprintf(to, "%s%s", i ? between : "", option->choices[i]);
    } else if (option->type == GSIG_OPTION_BOOL) {
        fprintf(to, "true%sfalse", between);
    } else if (option->type == GSIG_OPTION_TEXT) {
        fputs("text", to);
    } else {
        const char *unit = option->type == GSIG_OPTION_HZ ? " Hz" : "";
        if (is_limit(option->max))
            fprintf(to, "%.10g to %.10g%s", option->min, option->max, unit);
        else if (is_limit(option->min))
            fprintf(to, "%.10g%s or more", option->min, unit);
        else
            fprintf(to, "any number%s", *unit ? " of Hz" : "");
        fputs(option->allows_auto ? ", or auto" : "", to);
    }
}

int op_print_usage(FILE *to, const gsig_op_info *op, bool brief)
{
    int columns = fprintf(to, "%s", op->name), open = 0;
    for (int i = 0; gsig_op_option_at(op, i); i++) {
        const gsig_option_info *option = gsig_op_option_at(op, i);
        if (brief && !option->required)
            break;
        open += !option->required;
        columns += fprintf(to, "%s%c", option->required ? "" : "[", i ? ':' : '=');
        for (const char *c = option->name; *c; c++, columns++)
            fputc(toupper(*c), to);
    }
    while (open--)
        columns += fprintf(to, "]");
    return columns;
}

void op_print_default(FILE *to, const gsig_op_info *op, int index, const char *before)
{
    char value[64];
    gsig_op_option_default(op, index, value, sizeof(value));
    if (gsig_op_option_at(op, index)->required)
        fputs("required", to);
    else
        fprintf(to, "%s%s", before, *value ? value : "none");
}
