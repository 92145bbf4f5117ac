/* Loads the FFmpeg module from gpusig/ beside the library, and reads through it. */
#include "io/ffmpeg/seam.h"

#include "io/ffmpeg/seam_sound.h"
#include "io/formats.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static const ffmpeg_module *module; /* never unloaded */
static char why_missing[PATH_MAX + 256];

static void load(void)
{
    static const sound_host sound = { .decide = reader_decide,
                                      .annotate = reader_annotate,
                                      .tag = metadata_tag,
                                      .picture = metadata_picture,
                                      .collect = metadata_collect,
                                      .interpret = metadata_interpret,
                                      .check_length = declared_check };
    static const ffmpeg_host host = { .version = GPUSIG_VERSION,
                                      .sound = &sound,
                                      .fail = gsig_fail_errno,
                                      .warn = reader_warn,
                                      .read = input_read_some,
                                      .peek = input_peek,
                                      .seek = input_seek,
                                      .spool = input_spool,
                                      .check = input_check,
                                      .is_over = live_is_over,
                                      .note = warnings_add,
                                      .write_at = output_write_at,
                                      .is_seekable = output_is_seekable,
                                      .is_partial = output_is_partial,
                                      .make_seekable = output_make_seekable,
                                      .context_create = gsig_context_create,
                                      .context_destroy = gsig_context_destroy,
                                      .stream_create = gsig_stream_create,
                                      .stream_destroy = gsig_stream_destroy,
                                      .stream_output_format = gsig_stream_output_format,
                                      .stream_max_output = gsig_stream_max_output,
                                      .stream_push = gsig_stream_push,
                                      .stream_has_output = gsig_stream_has_output,
                                      .stream_drain = gsig_stream_drain,
                                      .stream_warning = gsig_stream_warning };
    Dl_info self;
    char library[PATH_MAX], path[PATH_MAX + 32];
    if (!dladdr(&host, &self) || !realpath(self.dli_fname, library)) {
        snprintf(why_missing, sizeof(why_missing), "the library cannot find its own folder");
        return;
    }
    *strrchr(library, '/') = 0;
    snprintf(path, sizeof(path), "%s/gpusig/ffmpeg.so", library);

    void *handle = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    __typeof__(gsig_ffmpeg_module) *entry = handle ? dlsym(handle, FFMPEG_ENTRY) : NULL;
    module = entry ? entry(&host) : NULL;
    if (!module && entry)
        snprintf(why_missing, sizeof(why_missing), "%s is from another version of gpusig", path);
    else if (!module)
        snprintf(why_missing, sizeof(why_missing), "%s", dlerror());
}

const char *ffmpeg_missing(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return module ? NULL : why_missing;
}

const video_module *ffmpeg_video(void)
{
    return ffmpeg_missing() ? NULL : module->video;
}

probe_score ffmpeg_probe(probe_data *p)
{
    (void)p;
    return PROBE_ANYTHING;
}

static gsig_status ffmpeg_open(reader *r)
{
    return ffmpeg_missing() ? GSIG_OK : module->audio->open(r);
}

static gsig_status ffmpeg_read(reader *r, void *data, int64_t frames, int64_t *got)
{
    return module->audio->read(r, data, frames, got);
}

static gsig_status ffmpeg_seek(reader *r, int64_t frame, int64_t *position)
{
    return module->audio->seek(r, frame, position);
}

static void ffmpeg_close(reader *r)
{
    if (module)
        module->audio->close(r);
}

const reader_class reader_ffmpeg = {
    .name = "FFmpeg",
    .state_size = FFMPEG_STATE_SIZE,
    .may_be_wrong = true,
    .open = ffmpeg_open,
    .read = ffmpeg_read,
    .seek = ffmpeg_seek,
    .close = ffmpeg_close,
};
