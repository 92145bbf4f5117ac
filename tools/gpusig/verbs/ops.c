/* gpusig ops: the operators, from their descriptors. */
#include "cli.h"
#include "completion.h"
#include "op_text.h"

#include <gpusig/plugin.h>

#include <stdio.h>

typedef struct ops_args {
    bool markdown, completion;
} ops_args;

static const char introduction[] =
    "# Operators\n"
    "\n"
    "<!-- Written by `gpusig ops --markdown` from the operators' descriptors. Edit those, and run it again. -->\n"
    "\n"
    "A chain is `op[=value[:value...][:key=value...]][,op...]`. Values with no key go to the options in the order of\n"
    "each table. Frequencies take `k`, `M` or `G`, and a value in single quotes may hold `:` or `,`.\n"
    "`gpusig ops NAME` prints one operator's options.\n";

static void print_operator(const gsig_op_info *op)
{
    printf("%s: %s\n", op->name, op->summary);
    if (op->plugin)
        printf("From %s%s\n", op->plugin, op->needs_gpu ? "; it needs a GPU" : "");
    fputs("\nUsage: ", stdout);
    op_print_usage(stdout, op, false);
    puts(gsig_op_option_at(op, 0) ? "\nValues go in that order, or in any order as key=value.\n" : "");
    for (int i = 0; gsig_op_option_at(op, i); i++) {
        const gsig_option_info *option = gsig_op_option_at(op, i);
        printf("  %-19s%s\n  %-19s", option->name, option->help, "");
        op_print_values(stdout, option, "|");
        fputs("; ", stdout);
        op_print_default(stdout, op, i, "default ");
        putchar('\n');
    }
}

static void print_section(const gsig_op_info *op)
{
    printf("## %s\n\n%s.\n\n    ", op->name, op->summary);
    op_print_usage(stdout, op, false);
    puts(gsig_op_option_at(op, 0) ? "\n\n| Option | Meaning | Values | Default |\n|---|---|---|---|" : "");
    for (int i = 0; gsig_op_option_at(op, i); i++) {
        const gsig_option_info *option = gsig_op_option_at(op, i);
        printf("| `%s` | %s | ", option->name, option->help);
        op_print_values(stdout, option, ", ");
        fputs(" | ", stdout);
        op_print_default(stdout, op, i, "");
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
        op_print_usage(stdout, gsig_op_info_at(i), true);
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
            const int columns = op_print_usage(stdout, gsig_op_info_at(i), true);
            printf("%*s %s\n", columns < 19 ? 19 - columns : 0, "", gsig_op_info_at(i)->summary);
        }
    }
}

static cli_exit run(const cli_common *common, const void *arguments)
{
    const ops_args *args = arguments;
    const bool markdown = args->markdown;
    const gsig_status loaded = gsig_plugin_load(NULL);
    if (loaded)
        return cli_report(loaded);
    if (args->completion) {
        completion_print_operators();
        return CLI_DONE;
    }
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
    { .name = "completion",
      .type = CLI_SWITCH,
      .offset = offsetof(ops_args, completion),
      .help = "Print the table from which bash and zsh complete the operators of plugins" },
};

const cli_verb verb_ops = {
    .name = "ops",
    .operands = "[OPERATOR]",
    .summary = "List the operators, or the options of one",
    .examples = "  gpusig ops\n"
                "  gpusig ops lowpass\n"
                "  gpusig ops --markdown > docs/operators.md\n",
    .max_operands = 1,
    .cpu_only = true,
    .lacks = "rate stats print0",
    .flags = flags,
    .n_flags = COUNT(flags),
    .defaults = &(const ops_args){ 0 },
    .size = sizeof(ops_args),
    .run = run,
};
