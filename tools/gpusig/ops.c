/* gpusig ops: the operators, from their descriptors. */
#include "cli.h"

#include <stdio.h>

static void print_values(const gsig_option_info *option)
{
    if (option->type == GSIG_OPTION_CHOICE) {
        for (int i = 0; option->choices[i]; i++)
            printf("%s%s", i ? "|" : "", option->choices[i]);
    } else if (option->type == GSIG_OPTION_BOOL || option->type == GSIG_OPTION_TEXT) {
        fputs(option->type == GSIG_OPTION_BOOL ? "true|false" : "text", stdout);
    } else {
        printf("%.10g to %.10g%s%s", option->min, option->max, option->type == GSIG_OPTION_HZ ? " Hz" : "",
               option->allows_auto ? ", or auto" : "");
    }
}

static void print_operator(const gsig_op_info *op)
{
    printf("%s: %s\n\n", op->name, op->summary);
    for (int i = 0; gsig_op_option_at(op, i); i++) {
        const gsig_option_info *option = gsig_op_option_at(op, i);
        char value[64];
        gsig_op_option_default(op, i, value, sizeof(value));
        printf("  %-19s%s\n  %-19s", option->name, option->help, "");
        print_values(option);
        printf("; default %s\n", value);
    }
}

static cli_exit run(const cli_common *common, const void *arguments)
{
    (void)arguments;
    if (!common->n_operands) {
        for (int i = 0; gsig_op_info_at(i); i++)
            printf("%-13s%s\n", gsig_op_info_at(i)->name, gsig_op_info_at(i)->summary);
        return CLI_DONE;
    }
    const gsig_op_info *op = gsig_op_info_find(common->operands[0]);
    if (!op)
        return cli_report(GSIG_ERROR_INVALID);
    print_operator(op);
    return CLI_DONE;
}

const cli_verb verb_ops = {
    .name = "ops",
    .operands = "[NAME]",
    .summary = "List the operators, or the options of one",
    .examples = "  gpusig ops\n"
                "  gpusig ops spectrogram\n",
    .max_operands = 1,
    .run = run,
};
