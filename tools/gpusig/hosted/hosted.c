/* A hosted command line: its words, its text, and the job of one file. */
#include "batch/draft_list.h"
#include "hosted/parts.h"
#include "util/text_stream.h"
#include "verbs/filter/filter.h"

#include <stdlib.h>

static const cli_verb verb = {
    .name = "filter",
    .operands = "CHAIN IN...",
    FILTER_SYNTAX,
};

hosted *hosted_create(void)
{
    hosted *h = calloc(1, sizeof(*h));
    if (!h)
        return NULL;
    h->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    h->plan = (batch_plan){ .common = &h->common, .params = &h->params, .flags = &h->arguments.batch };

    /* The rest stays the host's, so that strerror() says here what it does on the library's threads. */
    const locale_t global = duplocale(LC_GLOBAL_LOCALE);
    h->plain = global ? newlocale(LC_NUMERIC_MASK, "C", global) : NULL;
    if (h->plain)
        return h;
    if (global)
        freelocale(global);
    free(h);
    return NULL;
}

void hosted_destroy(hosted *h)
{
    if (h->tally.plan)
        draft_list_sweep(&h->plan); /* for workers that died */
    tally_close(&h->tally);
    plan_free(&h->plan);
    freelocale(h->plain);
    free(h->result.data);
    free(h->messages.data);
    free(h->words);
    free(h->text);
    free(h);
}

const hosted_text *hosted_result(const hosted *h)
{
    return &h->result;
}

const hosted_text *hosted_messages(const hosted *h)
{
    return &h->messages;
}

static FILE *open_text(hosted_text *text)
{
    free(text->data);
    *text = (hosted_text){ 0 };
    return text_stream_open(&text->data, &text->size);
}

static bool close_text(FILE *to, hosted_text *text)
{
    const bool failed = !to || ferror(to);
    if ((!to || !fclose(to)) && !failed && text->data)
        return true;
    text->size = 0;
    return false;
}

gsig_status hosted_enter(hosted *h)
{
    h->callers = uselocale(h->plain);
    h->to_result = open_text(&h->result);
    h->to_messages = open_text(&h->messages);
    cli_divert(h->to_messages);
    return h->to_result && h->to_messages ? GSIG_OK : fail_memory();
}

gsig_status hosted_leave(hosted *h, gsig_status status)
{
    cli_divert(NULL);
    uselocale(h->callers);
    const bool result = close_text(h->to_result, &h->result), messages = close_text(h->to_messages, &h->messages);
    return status || (result && messages) ? status : fail_memory();
}

static gsig_status read_words(hosted *h, const char *words, size_t size)
{
    size_t count = 0;
    for (size_t i = 0; i < size; i++)
        count += !words[i];
    h->text = malloc(size + 1);
    h->words = calloc(count + 1, sizeof(*h->words));
    if (!h->text || !h->words)
        return fail_memory();
    char *word = memcpy(h->text, words, size);
    for (size_t i = 0; i < count; i++, word += strlen(word) + 1)
        h->words[i] = word;

    if (cli_read_flags(&verb, h->words, &h->common, &h->arguments))
        return fflush(h->to_messages) ? fail_memory() : gsig_fail(GSIG_ERROR_INVALID, "%s", h->messages.data);
    h->common.quiet = true;
    h->params = filter_params(&h->common, &h->arguments);
    return GSIG_OK;
}

gsig_status hosted_read(hosted *h, const char *words, size_t size)
{
    return HOSTED_CALL(h, read_words(h, words, size));
}

static void watch(void *user, gsig_pipeline *running)
{
    hosted *h = user;
    pthread_mutex_lock(&h->lock);
    h->running = running;
    if (running && h->cancelled)
        gsig_pipeline_cancel(running);
    pthread_mutex_unlock(&h->lock);
}

static gsig_status convert(hosted *h)
{
    filter_job job = { .common = &h->common,
                       .params = &h->params,
                       .input = h->common.operands[1],
                       .output = h->arguments.output,
                       .watch = watch,
                       .user = h };
    TRY(gsig_chain_check(h->params.chain));
    const gsig_status status = filter_convert(&job);
    gsig_context_destroy(job.ctx);
    return status;
}

gsig_status hosted_convert(hosted *h)
{
    return HOSTED_CALL(h, convert(h));
}

void hosted_cancel(hosted *h)
{
    pthread_mutex_lock(&h->lock);
    h->cancelled = true;
    if (h->running)
        gsig_pipeline_cancel(h->running);
    pthread_mutex_unlock(&h->lock);
}
