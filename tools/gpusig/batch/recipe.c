/* A hash of all that decides a batch's results: the chain, the files that it reads, and the flags. */
#include "batch/plan.h"

#include <stdlib.h>

#define SPACE " \t\r\n"

/* Raise this when a release corrects what `filter` writes, so that --resume redoes the outputs of earlier releases. */
#define RESULTS_REVISION "2"

/* A flag that is not given adds nothing, so that a new one leaves the stored hashes valid. */
static void add_text(batch_plan *plan, const char *key, const char *value)
{
    if (value)
        plan->recipe = hash_bytes(hash_text(hash_text(hash_text(plan->recipe, key), "="), value), "", 1);
}

static void add_number(batch_plan *plan, const char *key, double value, double unset)
{
    char text[32];
    snprintf(text, sizeof(text), "%.17g", value);
    add_text(plan, key, value == unset ? NULL : text);
}

static void add_reading_flag(batch_plan *plan, const cli_flag *flag)
{
    static const cli_common defaults = { .source = { GSIG_SOURCE_DEFAULTS } };
    const void *value = (const char *)plan->common + flag->offset, *unset = (const char *)&defaults + flag->offset;
    if (flag->type == CLI_TEXT)
        add_text(plan, flag->name, *(const char *const *)value);
    else if (flag->type == CLI_SWITCH)
        add_number(plan, flag->name, *(const bool *)value, *(const bool *)unset);
    else if (flag->type == CLI_CHOICE)
        add_number(plan, flag->name, *(const int *)value, *(const int *)unset);
    else if (flag->type == CLI_INT)
        add_number(plan, flag->name, (double)*(const int64_t *)value, (double)*(const int64_t *)unset);
    else
        add_number(plan, flag->name, *(const double *)value, *(const double *)unset);
}

static void add_flags(batch_plan *plan)
{
    const gsig_pipeline_params *p = plan->params;
    add_text(plan, "revision", RESULTS_REVISION);
    add_text(plan, "chain", p->chain);
    add_number(plan, "zero-phase", p->zero_phase, false);
    add_number(plan, "nan", p->nan, GSIG_NAN_KEEP);
    add_number(plan, "sample-type", p->sample_type, GSIG_SAMPLE_AUTO);
    add_number(plan, "block", (double)p->block_frames, GSIG_AUTO);
    add_number(plan, "rate", plan->common->rate, GSIG_AUTO);
    for (int i = 0; i < cli_reading_flags.count; i++)
        add_reading_flag(plan, &cli_reading_flags.flags[i]);
}

static gsig_status add_file(batch_plan *plan, const char *path)
{
    struct stat st;
    const bool standard = !strcmp(path, "-");
    if (!standard && stat(path, &st))
        return fail_errno(path);
    if (standard || !S_ISREG(st.st_mode))
        return gsig_fail(GSIG_ERROR_INVALID, "%s: a batch reads coefficients for each input, so they must be in a file",
                         path);
    FILE *file = fopen(path, "re");
    if (!file)
        return fail_errno(path);
    add_number(plan, "file", (double)st.st_size, -1);
    char buffer[1 << 14];
    for (size_t size; (size = fread(buffer, 1, sizeof(buffer), file));)
        plan->recipe = hash_bytes(plan->recipe, buffer, size);
    const gsig_status status = ferror(file) ? fail_errno(path) : inputs_guard(plan, path, &st);
    fclose(file);
    return status;
}

/* Copies a word of a valid chain, without its quotes and the space around it. Returns what follows it. */
static const char *read_word(const char *at, const char *ends, char *word)
{
    char *end = word;
    at += strspn(at, SPACE);
    if (*at == '\'') {
        for (at++; *at != '\'' || *++at == '\''; at++)
            *end++ = *at;
        at += strspn(at, SPACE);
    } else {
        while (!strchr(ends, *at))
            *end++ = *at++;
        while (end > word && strchr(SPACE, end[-1]))
            end--;
    }
    *end = 0;
    return at;
}

/* Moves `*at` past the next value's key, if it has one. */
static const gsig_option_info *read_key(const gsig_op_info *op, int position, const char **at, char *word)
{
    const bool quoted = (*at)[strspn(*at, SPACE)] == '\'';
    const char *end = read_word(*at, "=:,", word);
    for (int i = 0; !quoted && *end == '=' && gsig_op_option_at(op, i); i++) {
        if (!strcmp(word, gsig_op_option_at(op, i)->name)) {
            *at = end + 1;
            return gsig_op_option_at(op, i);
        }
    }
    return gsig_op_option_at(op, position);
}

static gsig_status add_coefficients(batch_plan *plan, char *word)
{
    const char *at = plan->params->chain;
    do {
        at = read_word(at, "=:,", word);
        const gsig_op_info *op = gsig_op_info_find(word);
        for (int position = 0; *at && *at != ','; position++) {
            at++;
            const gsig_option_info *option = read_key(op, position, &at, word);
            at = read_word(at, ":,", word);
            if (!strcmp(option->name, "file"))
                TRY(add_file(plan, word));
        }
    } while (*at++);
    return GSIG_OK;
}

gsig_status recipe_make(batch_plan *plan)
{
    TRY(gsig_chain_check(plan->params->chain));
    plan->recipe = HASH_START;
    add_flags(plan);
    char *word = malloc(strlen(plan->params->chain) + 1);
    const gsig_status status = word ? add_coefficients(plan, word) : fail_memory();
    free(word);
    return status;
}
