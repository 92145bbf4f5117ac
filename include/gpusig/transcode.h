/* Transcoding: a video file, through a chain, into another file. Needs the FFmpeg module. */
#ifndef GPUSIG_TRANSCODE_H
#define GPUSIG_TRANSCODE_H

#include <gpusig/op.h>

GSIG_BEGIN_DECLS

/* Decoding, filtering and encoding overlap, in memory that does not grow with the input. Every frame that decodes comes
 * out once, with its timestamp. The chain sees each frame upright. Sound, subtitles and tags are copied, or converted
 * if the container cannot hold them. A parameter that cannot take effect is refused. */
typedef struct gsig_transcode gsig_transcode;

typedef enum gsig_decoder {
    GSIG_DECODER_SOFTWARE,
    GSIG_DECODER_NVDEC, /* on the context's GPU; it never falls back */
} gsig_decoder;

typedef struct gsig_transcode_stats {
    const char *decoder, *encoder; /* FFmpeg's names, set once started; `encoder` is NULL if there is none */
    int64_t depth;

    int64_t frames;
    int64_t pageable, pinned, on_device; /* frame counts, by the kind of memory that the decoder wrote */
    double seconds;                      /* since the run began */
    double latest;                       /* seconds from submitting the latest frame to having its result */

    /* Seconds that each stage was busy. upload, kernels and download need `timed`. */
    double upload, kernels, download;
    double decode, encode; /* set when the run ends */
} gsig_transcode_stats;

typedef struct gsig_transcode_params {
    size_t struct_size;
    const char *input;       /* a path, or "-" */
    const char *chain;       /* for the pictures */
    const char *audio_chain; /* for every audio stream, which is then encoded again; NULL copies the streams */
    const char *output;      /* a path or "-", refused if the input or a chain reads it; NULL discards the result */
    const char *container;   /* an extension, such as "mkv"; NULL is the output's, or Y4M if that has none */
    const char *codec;       /* one of FFmpeg's encoders, or a codec such as "hevc"; NULL suits the container */
    double quality;          /* the encoder's constant quality (CRF, CQ or quantiser): less is better; or GSIG_AUTO */
    /* An index among all the input's streams, from 0; GSIG_AUTO is the stream that ffmpeg would choose. */
    int64_t stream;
    int64_t threads; /* of the software decoder; GSIG_AUTO suits the machine */
    int64_t depth; /* frames on the device at once, 1 to 16 (4 with NVDEC, 1 if realtime); GSIG_AUTO suits the device */
    void (*progress)(void *user, const gsig_transcode_stats *stats); /* after each frame, on the running thread */
    void *user;
    gsig_decoder decoder;
    bool overwrite;
    bool allow_network; /* `input` may be a URL */
    bool realtime;      /* one frame at a time, none sooner than its timestamp says */
    bool timed;         /* as in gsig_video_params */

    /* For a URL. Its server's certificate is always verified. */
    const char *ca_file; /* PEM certificates to trust, in place of the system's */
    double timeout;      /* seconds of silence that end the input; GSIG_AUTO is 30 */
} gsig_transcode_params;

#define GSIG_TRANSCODE_DEFAULTS                                                                                        \
    .struct_size = sizeof(gsig_transcode_params), .input = NULL, .chain = NULL, .audio_chain = NULL, .output = NULL,   \
    .container = NULL, .codec = NULL, .quality = GSIG_AUTO, .stream = GSIG_AUTO, .threads = GSIG_AUTO,                 \
    .depth = GSIG_AUTO, .decoder = GSIG_DECODER_SOFTWARE, .overwrite = false, .allow_network = false,                  \
    .realtime = false, .timed = false, .ca_file = NULL, .timeout = GSIG_AUTO
#define GSIG_TRANSCODE_PARAMS(...) ((gsig_transcode_params){ GSIG_TRANSCODE_DEFAULTS, __VA_ARGS__ })

/* With a NULL context, the input's header and the chains are checked and the output is opened. The job runs once
 * gsig_transcode_start() has given it a context; starting decodes the first frame and opens the encoder. */
GSIG_API gsig_status gsig_transcode_create(gsig_context *ctx, const gsig_transcode_params *params,
                                           gsig_transcode **transcode);
GSIG_API gsig_status gsig_transcode_start(gsig_transcode *transcode, gsig_context *ctx);
GSIG_API void gsig_transcode_destroy(gsig_transcode *transcode);

/* Runs to the end of the input, once, and commits the output. The first failure of any stage is the result. From a
 * pipe, a device or a URL, the output grows as NAME.partial.EXT; a failure keeps that file, and its message names it.
 */
GSIG_API gsig_status gsig_transcode_run(gsig_transcode *transcode);

/* From any thread: the start or the run ends soon with GSIG_ERROR_CANCELLED. */
GSIG_API void gsig_transcode_cancel(gsig_transcode *transcode);

/* The chain, planned for the upright pictures that the input's header promises: query its formats and work, but do not
 * run it. */
GSIG_API const gsig_op *gsig_transcode_get_op(const gsig_transcode *transcode);
GSIG_API const gsig_transcode_stats *gsig_transcode_get_stats(const gsig_transcode *transcode);

/* The warning at `index`, from 0: something damaged, converted or left out so far. NULL past the last. Each string
 * lives as long as the job. */
GSIG_API const char *gsig_transcode_warning(gsig_transcode *transcode, int index);

GSIG_END_DECLS

#endif
