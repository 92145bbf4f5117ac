/* gpusig ops: the operators, from their descriptors. */
#include "cli.h"

#include <ctype.h>
#include <stdio.h>

typedef struct ops_args {
    bool markdown;
} ops_args;

static const char introduction[] =
    "# Operators\n"
    "\n"
    "<!-- Written by `gpusig ops --markdown` from the operators' descriptors. Edit those, and run it again. -->\n"
    "\n"
    "A chain is `op[=value[:value...][:key=value...]][,op...]`. Values with no key go to the options in the order of\n"
    "each table. Frequencies take `k`, `M` or `G`, and a value in single quotes may hold `:` or `,`.\n"
    "`gpusig ops NAME` prints one operator's options.\n";

static void print_values(const gsig_option_info *option, const char *between)
{
    if (option->type == GSIG_OPTION_CHOICE) {
        for (int i = 0; option->choices[i]; i++)
            printf("%s%s", i ? between : "", option->choices[i]);
    } else if (option->type == GSIG_OPTION_BOOL) {
        printf("true%sfalse", between);
    } else if (option->type == GSIG_OPTION_TEXT) {
        fputs("text", stdout);
    } else {
        printf("%.10g to %.10g%s%s", option->min, option->max, option->type == GSIG_OPTION_HZ ? " Hz" : "",
               option->allows_auto ? ", or auto" : "");
    }
}

/* notch=FREQ[:Q[:HARMONICS]], or with `brief`, just what is required. Gives the columns printed. */
static int print_usage(const gsig_op_info *op, bool brief)
{
    int columns = printf("%s", op->name), open = 0;
    for (int i = 0; gsig_op_option_at(op, i); i++) {
        const gsig_option_info *option = gsig_op_option_at(op, i);
        if (brief && !option->required)
            break;
        open += !option->required;
        columns += printf("%s%c", option->required ? "" : "[", i ? ':' : '=');
        for (const char *c = option->name; *c; c++, columns++)
            putchar(toupper(*c));
    }
    while (open--)
        columns += printf("]");
    return columns;
}

static void print_default(const gsig_op_info *op, int index, const char *before)
{
    char value[64];
    gsig_op_option_default(op, index, value, sizeof(value));
    if (gsig_op_option_at(op, index)->required)
        fputs("required", stdout);
    else
        printf("%s%s", before, *value ? value : "none");
}

static void print_operator(const gsig_op_info *op)
{
    printf("%s: %s\n\nUsage: ", op->name, op->summary);
    print_usage(op, false);
    puts(gsig_op_option_at(op, 0) ? "\nValues go in that order, or in any order as key=value.\n" : "");
    for (int i = 0; gsig_op_option_at(op, i); i++) {
        const gsig_option_info *option = gsig_op_option_at(op, i);
        printf("  %-19s%s\n  %-19s", option->name, option->help, "");
        print_values(option, "|");
        fputs("; ", stdout);
        print_default(op, i, "default ");
        putchar('\n');
    }
}

static void print_section(const gsig_op_info *op)
{
    printf("## %s\n\n%s.\n\n    ", op->name, op->summary);
    print_usage(op, false);
    puts(gsig_op_option_at(op, 0) ? "\n\n| Option | Meaning | Values | Default |\n|---|---|---|---|" : "");
    for (int i = 0; gsig_op_option_at(op, i); i++) {
        const gsig_option_info *option = gsig_op_option_at(op, i);
        printf("| `%s` | %s | ", option->name, option->help);
        print_values(option, ", ");
        fputs(" | ", stdout);
        print_default(op, i, "");
        puts(" |");
    }
}

static const char *const groups[] = { "On signals", "On images" };

static bool is_in(const gsig_op_info *op, int group)
{
    return (op->input == GSIG_MEDIA_IMAGES) == group;
}

static void print_index(int group)
{
    printf("| %s | What it does |\n|---|---|\n", groups[group]);
    for (int i = 0; gsig_op_info_at(i); i++) {
        if (!is_in(gsig_op_info_at(i), group))
            continue;
        fputs("| [`", stdout);
        print_usage(gsig_op_info_at(i), true);
        printf("`](#%s) | %s |\n", gsig_op_info_at(i)->name, gsig_op_info_at(i)->summary);
    }
}

static void print_page(void)
{
    fputs(introduction, stdout);
    for (int group = 0; group < COUNT(groups); group++) {
        putchar('\n');
        print_index(group);
    }
    for (int i = 0; gsig_op_info_at(i); i++) {
        putchar('\n');
        print_section(gsig_op_info_at(i));
    }
}

static void print_list(void)
{
    for (int group = 0; group < COUNT(groups); group++) {
        printf("%s%s:\n", group ? "\n" : "", groups[group]);
        for (int i = 0; gsig_op_info_at(i); i++) {
            if (!is_in(gsig_op_info_at(i), group))
                continue;
            fputs("  ", stdout);
            const int columns = print_usage(gsig_op_info_at(i), true);
            printf("%*s %s\n", columns < 19 ? 19 - columns : 0, "", gsig_op_info_at(i)->summary);
        }
    }
}

static cli_exit run(const cli_common *common, const void *arguments)
{
    const bool markdown = ((const ops_args *)arguments)->markdown;
    if (!common->n_operands) {
        (markdown ? print_page : print_list)();
        return CLI_DONE;
    }
    const gsig_op_info *op = gsig_op_info_find(common->operands[0]);
    if (!op)
        return cli_report(GSIG_ERROR_INVALID);
    (markdown ? print_section : print_operator)(op);
    return CLI_DONE;
}

static const cli_flag flags[] = {
    { .name = "markdown",
      .type = CLI_SWITCH,
      .offset = offsetof(ops_args, markdown),
      .help = "Print the reference page" },
};

const cli_verb verb_ops = {
    .name = "ops",
    .operands = "[NAME]",
    .summary = "List the operators, or the options of one",
    .examples = "  gpusig ops\n"
                "  gpusig ops lowpass\n"
                "  gpusig ops --markdown > docs/operators.md\n",
    .max_operands = 1,
    .flags = flags,
    .n_flags = COUNT(flags),
    .defaults = &(const ops_args){ 0 },
    .size = sizeof(ops_args),
    .run = run,
};
