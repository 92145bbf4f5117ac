/* Takes the square roots of a buffer in pieces, first on one stream and then on two. A context is a stream, so with
 * two, one piece goes up while the one before comes down.
 *
 *     ./two_streams [auto|cpu|gpu]
 */
#include "sample.h"

enum { PIECES = 16, PIECE = 1 << 21, TOTAL = PIECES * PIECE };

static void run(gsig_array *const *buffers, int streams, float *host)
{
    gsig_context *first = gsig_array_context(buffers[0]);
    for (int i = 0; i < TOTAL; i++)
        host[i] = (float)(i % 100 * (i % 100));

    gsig_event *timer = start_timer(first);
    for (long piece = 0; piece < PIECES; piece++) {
        gsig_array *x = buffers[piece % streams];
        check(gsig_array_upload(x, host + piece * PIECE));
        check(gsig_sqrt(x, x, NULL));
        check(gsig_array_download(x, host + piece * PIECE));
    }
    check(gsig_context_sync(gsig_array_context(buffers[streams - 1])));
    const double ms = stop_timer(first, timer);

    int wrong = 0;
    for (int i = 0; i < TOTAL; i++)
        wrong += host[i] != (float)(i % 100);
    printf("streams: %d, wrong: %d, ms: %.2f\n", streams, wrong, ms);
}

int main(int argc, char **argv)
{
    gsig_context *contexts[2];
    gsig_array *buffers[2];
    void *host;
    for (int i = 0; i < 2; i++) {
        contexts[i] = open_device(argc > 1 ? argv[1] : "auto");
        check(gsig_array_zeros(contexts[i], GSIG_FLOAT32, 1, (int64_t[]){ PIECE }, &buffers[i]));
        check(gsig_sqrt(buffers[i], buffers[i], NULL)); /* the first launch loads the kernel */
    }
    check(
        gsig_host_alloc(contexts[0], TOTAL * sizeof(float), &host)); /* only pinned memory is copied without waiting */

    run(buffers, 1, host);
    run(buffers, 2, host);

    gsig_host_free(contexts[0], host);
    for (int i = 0; i < 2; i++) {
        gsig_array_destroy(buffers[i]);
        gsig_context_destroy(contexts[i]);
    }
}
