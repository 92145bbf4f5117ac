/* Notes which kernels each test launches. The driver loads it into any process that has it in CUDA_INJECTION64_PATH.
 *
 * It appends to the file $GPUSIG_CENSUS a line for each test and kernel, with tabs between: the test, or the program
 * outside pytest; the kernel's symbol; its launches; and their threads in all. */
#include <cupti.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_KERNELS 4096 /* in one test */

typedef struct tally {
    CUfunction function;
    char *symbol;
    long launches, threads;
} tally;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char test[1024];
static tally tallies[MAX_KERNELS];
static int used;

static void flush(void)
{
    FILE *file = fopen(getenv("GPUSIG_CENSUS"), "a");
    if (!file || setvbuf(file, NULL, _IOLBF, 1 << 16)) /* whole lines, since processes share the file */
        abort();
    for (const tally *t = tallies; t < tallies + used; t++) {
        fprintf(file, "%s\t%s\t%ld\t%ld\n", test, t->symbol, t->launches, t->threads);
        free(t->symbol);
    }
    fclose(file);
    used = 0;
}

static tally *tally_of(CUfunction function, const char *symbol)
{
    const char *now = getenv("PYTEST_CURRENT_TEST");
    now = now ? now : program_invocation_name;
    if (used == MAX_KERNELS || strncmp(now, test, sizeof(test) - 1) != 0) {
        flush();
        snprintf(test, sizeof(test), "%s", now);
    }
    for (tally *t = tallies; t < tallies + used; t++)
        if (t->function == function)
            return t;
    tallies[used] = (tally){ .function = function, .symbol = strdup(symbol ? symbol : "") };
    return &tallies[used++];
}

static void on_launch(void *user, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data)
{
    (void)user, (void)domain, (void)id;
    const CUpti_CallbackData *call = data;
    if (call->callbackSite != CUPTI_API_ENTER)
        return;
    const cuLaunchKernelEx_params *launch = call->functionParams;
    const CUlaunchConfig *c = launch->config;
    pthread_mutex_lock(&lock);
    tally *t = tally_of(launch->f, call->symbolName);
    t->launches++;
    t->threads += (long)c->gridDimX * c->blockDimX;
    pthread_mutex_unlock(&lock);
}

__attribute__((visibility("default"))) int InitializeInjection(void);

int InitializeInjection(void)
{
    CUpti_SubscriberHandle subscriber;
    return !atexit(flush) && !cuptiSubscribe(&subscriber, on_launch, NULL) &&
           !cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx);
}
