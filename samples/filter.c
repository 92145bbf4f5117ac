/* Filters a stream of raw mono float32 samples, block by block, from standard input to standard output.
 *
 *     cc filter.c $(pkg-config --cflags --libs gpusig) -o filter
 *     sox in.wav -t f32 -c 1 -r 48k - | ./filter highpass=20,resample=16k 48k [auto|cpu|gpu] > out.f32
 */
#include <gpusig/gpusig.h>

#include <stdio.h>
#include <stdlib.h>

enum { BLOCK = 1024 };

static gsig_status write_block(const gsig_block *block, size_t frame_size)
{
    if (fwrite(block->data, frame_size, (size_t)block->frames, stdout) < (size_t)block->frames || fflush(stdout))
        return gsig_fail(GSIG_ERROR_IO, "cannot write to standard output");
    return GSIG_OK;
}

static gsig_status stream(gsig_op *chain)
{
    /* A chain that changes the rate gives more or fewer frames than it takes, and not the same number each time. */
    const int64_t capacity = gsig_op_max_output(chain, BLOCK);
    const size_t frame_size = gsig_format_frame_size(gsig_op_output_format(chain));
    float samples[BLOCK];
    gsig_block in = GSIG_BLOCK(.data = samples);
    gsig_block out = GSIG_BLOCK(.data = calloc((size_t)capacity, frame_size), .capacity = capacity);
    gsig_status status = out.data ? GSIG_OK : gsig_fail(GSIG_ERROR_MEMORY, "out of memory");

    /* When the input ends, the chain gives what it has held back. */
    for (bool more = true; more && !status; more = in.frames || out.frames) {
        in.frames = (int64_t)fread(samples, sizeof(*samples), BLOCK, stdin);
        status = in.frames ? gsig_op_process_host(chain, &in, &out) : gsig_op_drain_host(chain, &out);
        if (!status)
            status = write_block(&out, frame_size);
    }
    free(out.data);
    return !status && ferror(stdin) ? gsig_fail(GSIG_ERROR_IO, "cannot read standard input") : status;
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        fputs("usage: filter CHAIN RATE [DEVICE] < in.f32 > out.f32\n", stderr);
        return 2;
    }
    gsig_format format = GSIG_FORMAT(.dtype = GSIG_FLOAT32, .channels = 1);
    gsig_context *ctx = NULL;
    gsig_op *chain = NULL;
    const bool failed = gsig_parse_hz(argv[2], &format.rate) ||
                        gsig_context_create(&GSIG_CONTEXT_PARAMS(.device = argc > 3 ? argv[3] : "auto"), &ctx) ||
                        gsig_chain_create(ctx, &GSIG_CHAIN_PARAMS(.text = argv[1]), &format, &chain) || stream(chain);
    if (failed)
        fprintf(stderr, "%s\n", gsig_last_error());

    gsig_op_destroy(chain);
    gsig_context_destroy(ctx);
    return failed;
}
