#include "completion.h"

#include <gpusig/op.h>

#include <stdio.h>

void completion_print_entry(const char *before, const char *word, const char *after, const char *help)
{
    printf("\n        '%s%s%s:", before, word, after);
    for (; *help; help++) {
        if (*help == '\'')
            fputs("'\\''", stdout);
        else
            putchar(*help);
    }
    putchar('\'');
}

void completion_print_choices(const char *const *choices)
{
    for (; *choices; choices++)
        printf(" '%s'", *choices);
}

static void print_operators(const char *key, bool signals, bool images)
{
    printf("    %s) reply=(", key);
    for (int i = 0; gsig_op_info_at(i); i++) {
        const gsig_op_info *op = gsig_op_info_at(i);
        if (op->input == GSIG_MEDIA_IMAGES ? images : signals)
            completion_print_entry("", op->name, "", op->summary);
    }
    puts(" ) ;;");
}

static void print_options(const gsig_op_info *op)
{
    printf("    'options %s') reply=(", op->name);
    for (int i = 0; gsig_op_option_at(op, i); i++)
        completion_print_entry("", gsig_op_option_at(op, i)->name, "=", gsig_op_option_at(op, i)->help);
    puts(" ) ;;");
    for (int i = 0; gsig_op_option_at(op, i); i++) {
        const gsig_option_info *option = gsig_op_option_at(op, i);
        if (option->type != GSIG_OPTION_CHOICE && option->type != GSIG_OPTION_BOOL && !option->allows_auto)
            continue;
        printf("    'setting %s %s' | 'setting %s %d') reply=(", op->name, option->name, op->name, i);
        if (option->type == GSIG_OPTION_CHOICE)
            completion_print_choices(option->choices);
        else
            fputs(option->type == GSIG_OPTION_BOOL ? " true false" : " auto", stdout);
        puts(" ) ;;");
    }
}

void completion_print_operators(void)
{
    puts("_gpusig_operators() {\n    case \"$*\" in");
    print_operators("@operators", true, true);
    print_operators("@signals", true, false);
    print_operators("@images", false, true);
    for (int i = 0; gsig_op_info_at(i); i++)
        print_options(gsig_op_info_at(i));
    puts("    *) reply=(); return 1 ;;\n    esac\n}\n");
}
