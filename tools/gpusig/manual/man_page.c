/* Prints gpusig(1) from the tables of verbs, flags and operators. Requests go straight to standard output, and words
 * through the stream `text`, which escapes them. */
#include "cli.h"
#include "op_text.h"

static const char description[] =
    ".SH DESCRIPTION\n"
    ".B gpusig\n"
    "draws, filters and measures sound, sensor recordings, radio captures and video.\n"
    "Inputs of any length stream in constant memory, and an output file appears whole or not at all.\n"
    ".PP\n"
    "Flags may come before or after the operands, until\n"
    ".BR \\-\\- .\n"
    "A value is the next word, or follows\n"
    ".B =\n"
    "after a long flag.\n"
    "A frequency takes k, M or G, as in 44.1k, and a time is written as 90, 1:30 or 250ms.\n";

static const char chains[] = ".SH CHAINS\n"
                             "A chain is operators with commas between them:\n"
                             ".PP\n.RS\nop[=value[:value...][:key=value...]][,op...]\n.RE\n.PP\n"
                             "Values with no key go to the options in the order below.\n"
                             "A value in single quotes may hold a colon or a comma.\n";

static const char environment[] = ".SH ENVIRONMENT\n"
                                  ".TP\n.B CUDA_VISIBLE_DEVICES\nThe GPUs that may be used.\n"
                                  ".TP\n.B GPUSIG_FFMPEG_LOG\nIf set, FFmpeg prints its own messages.\n"
                                  ".TP\n.B TMPDIR\nThe folder for temporary files.\n";

static const struct {
    cli_exit code;
    const char *meaning;
} exits[] = {
    { CLI_DONE, "Success" },
    { CLI_FAILED, "An input or an output failed" },
    { CLI_USAGE, "A mistake in the command line or the chain" },
    { CLI_PARTLY_FAILED, "Some inputs failed, and the rest were done" },
    { CLI_NO_GPU, "The GPU that was asked for cannot be used" },
    { CLI_INTERRUPTED, "Interrupted; another signal gives 128 plus its number" },
};

static ssize_t write_escaped(void *cookie, const char *bytes, size_t size)
{
    static const char *const escapes[128] = {
        ['\\'] = "\\e",  ['-'] = "\\-",   ['.'] = "\\&.",  ['\''] = "\\(aq", ['"'] = "\\(dq",
        ['`'] = "\\(ga", ['^'] = "\\(ha", ['~'] = "\\(ti", ['|'] = "|\\:", /* a long list of choices may break */
    };
    for (size_t i = 0; i < size; i++) {
        const unsigned char c = (unsigned char)bytes[i];
        if (c < COUNT(escapes) && escapes[c])
            fputs(escapes[c], cookie);
        else
            fputc(c, cookie);
    }
    return (ssize_t)size;
}

static void print_styled(FILE *text, char font, const char *before, const char *words)
{
    printf("\\f%c", font);
    fprintf(text, "%s%s", before, words);
    fputs("\\fR", stdout);
}

static void print_flags(FILE *text, cli_flag_table table)
{
    for (int i = 0; i < table.count; i++) {
        const cli_flag *flag = &table.flags[i];
        puts(".TP");
        if (flag->letter)
            printf("\\fB\\-%c\\fR, ", flag->letter);
        print_styled(text, 'B', "--", flag->name);
        char choices[160];
        if (flag->type != CLI_SWITCH)
            print_styled(text, 'I', " ", cli_value_name(flag, choices, sizeof(choices)));
        fprintf(text, "\n%s.\n", flag->help);
    }
}

static void print_examples(FILE *text, const char *examples)
{
    puts(".EX");
    fputs(examples, text);
    puts(".EE");
}

static void print_verb(FILE *text, const cli_verb *verb)
{
    printf(".SS gpusig %s\n", verb->name);
    print_styled(text, 'B', "gpusig ", verb->name);
    fprintf(text, "%s%s\n", *verb->operands ? " " : "", verb->operands);
    puts(".PP");
    fprintf(text, "%s.\n", verb->summary);
    if (verb->reads)
        puts("It also takes the READING FLAGS.");
    print_flags(text, (cli_flag_table){ verb->flags, verb->n_flags });
    puts(".PP\nExamples:\n.PP");
    print_examples(text, verb->examples);
}

static void print_operator(FILE *text, const gsig_op_info *op)
{
    printf(".SS %s\n", op->name);
    fprintf(text, "%s.\n", op->summary);
    for (int i = 0; gsig_op_option_at(op, i); i++) {
        const gsig_option_info *option = gsig_op_option_at(op, i);
        puts(".TP");
        print_styled(text, 'B', "", option->name);
        fprintf(text, "\n%s (", option->help);
        op_print_values(text, option, ", ");
        fputs("; ", text);
        op_print_default(text, op, i, "default ");
        fputs(").\n", text);
    }
}

static void print_operators(FILE *text, bool images)
{
    printf(".SH OPERATORS ON %s\n", images ? "IMAGES" : "SIGNALS");
    for (int i = 0; gsig_op_info_at(i); i++)
        if ((gsig_op_info_at(i)->input == GSIG_MEDIA_IMAGES) == images)
            print_operator(text, gsig_op_info_at(i));
}

static void print_page(FILE *text)
{
    /* The page has no date, so that every build gives the same bytes. */
    printf(".TH GPUSIG 1 \"\" \"gpusig %s\" \"User Commands\"\n.nh\n.ad l\n", gsig_version());
    printf(".SH NAME\ngpusig \\- %s\n", cli_summary);
    puts(".SH SYNOPSIS\n.B gpusig\n.I VERB\n.RI [ FLAGS \"] ...\"\n.br\n"
         ".B gpusig\n.RI [ VERB ]\n.B \\-\\-help\n.br\n.B gpusig \\-\\-version");
    fputs(description, stdout);
    puts(".SH VERBS");
    for (int i = 0; cli_verbs[i]; i++)
        print_verb(text, cli_verbs[i]);
    puts(".SH COMMON FLAGS\nA verb takes those that its \\-\\-help lists.");
    print_flags(text, cli_common_flags);
    puts(".SH READING FLAGS\nThese are for an input that does not say how to read it.");
    print_flags(text, cli_reading_flags);
    fputs(chains, stdout);
    print_operators(text, false);
    print_operators(text, true);
    puts(".SH EXIT STATUS");
    for (int i = 0; i < COUNT(exits); i++)
        printf(".TP\n.B %d\n%s.\n", exits[i].code, exits[i].meaning);
    fputs(environment, stdout);
    puts(".SH EXAMPLES");
    print_examples(text, cli_examples);
    puts(".SH SEE ALSO\n.BR ffmpeg (1),\n.BR gst\\-launch\\-1.0 (1),\n.BR sox (1)");
}

int main(void)
{
    FILE *text = fopencookie(stdout, "w", (cookie_io_functions_t){ .write = write_escaped });
    if (!text || setvbuf(text, NULL, _IONBF, 0)) /* unbuffered, to stay in order with the requests */
        return 1;
    print_page(text);
    return fclose(text) || fflush(stdout) || ferror(stdout);
}
