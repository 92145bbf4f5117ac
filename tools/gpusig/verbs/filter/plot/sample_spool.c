#include "verbs/filter/plot/sample_spool.h"

#include "plot/common.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REPLAY_FRAMES 2048

static const char *folder(void)
{
    const char *name = getenv("TMPDIR");
    return name && *name ? name : "/tmp";
}

static gsig_status fail_spool(void)
{
    return gsig_fail(GSIG_ERROR_IO, "%s: the picture's samples cannot be held here (set TMPDIR): %s", folder(),
                     strerror(errno));
}

gsig_status sample_spool_open(sample_spool *s, const gsig_format *stream, int channels)
{
    *s = (sample_spool){
        .format = GSIG_FORMAT(.dtype = stream->dtype, .channels = channels, .rate = stream->rate, .length = 0),
        .stride = gsig_format_frame_size(stream),
    };
    char path[PATH_MAX];
    snprintf(path, sizeof(path), "%s/gpusig-XXXXXX", folder());
    const int fd = mkstemp(path);
    if (fd < 0)
        return fail_spool();
    unlink(path);
    if ((s->file = fdopen(fd, "w+")))
        return GSIG_OK;
    close(fd);
    return plot_fail_memory();
}

void sample_spool_close(sample_spool *s)
{
    if (s->file)
        fclose(s->file);
    s->file = NULL;
}

gsig_status sample_spool_write(sample_spool *s, const gsig_block *block)
{
    const size_t size = gsig_format_frame_size(&s->format), frames = (size_t)block->frames;
    const size_t run = size == s->stride ? frames : 1; /* frames that lie together */
    for (size_t i = 0; i < frames; i += run)
        if (fwrite((const char *)block->data + i * s->stride, size, run, s->file) != run)
            return fail_spool();
    s->format.length += block->frames;
    return GSIG_OK;
}

gsig_status sample_spool_replay(sample_spool *s, gsig_sink_fn take, void *user)
{
    if (fseek(s->file, 0, SEEK_SET))
        return fail_spool();
    const size_t size = gsig_format_frame_size(&s->format);
    gsig_block block = GSIG_BLOCK(.data = malloc(REPLAY_FRAMES * size));
    gsig_status status = block.data ? GSIG_OK : plot_fail_memory();
    for (int64_t left = s->format.length; !status && left; left -= block.frames) {
        block.frames = MIN(left, REPLAY_FRAMES);
        const bool whole = fread(block.data, size, (size_t)block.frames, s->file) == (size_t)block.frames;
        status = whole ? take(user, &block) : fail_spool();
    }
    free(block.data);
    return status;
}
