/* Reading from the network. A URL may lead to other URLs, but never to a file, and never to an unverified server. */
#include "io/ffmpeg/module/decode/demuxer.h"

#include <libavutil/avstring.h>
#include <libavutil/opt.h>
#include <libavutil/time.h>

#include <unistd.h>

#define PLAIN_PROTOCOLS "crypto,http,httpproxy,rtmp,rtp,srt,tcp,udp"
#define TLS_PROTOCOLS   "https,rtmps,tls"

/* In microseconds, as FFmpeg counts. */
#define ANALYSIS_TIME (10 * (int64_t)AV_TIME_BASE) /* more than finding a live stream's parameters takes */
#define CLOSING_TIME  AV_TIME_BASE                 /* to tell a camera that the session is over */

static int is_interrupted(void *user)
{
    demuxer *d = user;
    url_state *u = &d->url;
    u->timed_out |= u->deadline && av_gettime_relative() > u->deadline;
    u->ended |= host->is_over(&d->input->live, -1, 0);
    return u->timed_out || (!u->closing && (u->ended || host->check(d->input)));
}

static int add_options(const url_state *u, AVDictionary **options)
{
    const bool added = av_dict_set(options, "tls_verify", "1", 0) >= 0 &&
                       av_dict_set(options, "ca_file", u->ca_file, 0) >= 0 &&
                       av_dict_set_int(options, "rw_timeout", u->timeout, 0) >= 0;
    return added ? 0 : AVERROR(ENOMEM);
}

/* A playlist does not pass its TLS options on to its segments and keys, so each connection is given the options
 * here. */
static int open_connection(AVFormatContext *file, AVIOContext **io, const char *url, int flags, AVDictionary **options)
{
    url_state *u = &((demuxer *)file->opaque)->url;
    AVDictionary *own = NULL;
    options = options ? options : &own;
    int error = add_options(u, options);
    if (error >= 0)
        error = u->open(file, io, url, flags, options);
    av_dict_free(&own);
    u->unopened += error < 0 && error != AVERROR_EXIT;
    return error;
}

/* RTSP makes its own connections, and older versions of FFmpeg cannot be told to verify them. */
static bool rtsp_can_verify(void)
{
    const AVInputFormat *rtsp = av_find_input_format("rtsp");
    const AVClass *class = rtsp ? rtsp->priv_class : NULL;
    return class && av_opt_find((void *)&class, "tls_verify", NULL, 0, AV_OPT_SEARCH_FAKE_OBJ);
}

static gsig_status fail_open(const demuxer *d, int error)
{
    const char *url = d->input->name;
    const bool tls = av_strstart(url, "https:", NULL) || av_strstart(url, "rtmps:", NULL) ||
                     av_strstart(url, "rtsps:", NULL) || av_strstart(url, "tls:", NULL);
    /* FFmpeg has no error code for a certificate. */
    if (tls && error == AVERROR(EIO))
        return HOST_FAIL_ERRNO(GSIG_ERROR_IO, EIO,
                               "%s: cannot be opened (FFmpeg: %s); its certificate must be for this host, and from a "
                               "CA that the system or `ca_file` trusts",
                               url, av_err2str(error));
    return HOST_FAIL_ERRNO(GSIG_ERROR_IO, errno_of(error), "%s: cannot be opened (FFmpeg: %s)", url, av_err2str(error));
}

gsig_status demuxer_open_url(demuxer *d, input *in, const gsig_transcode_params *params)
{
    const bool rtsp = av_strstart(in->name, "rtsp", NULL), verifies = !rtsp || rtsp_can_verify();
    url_state *u = &d->url;
    d->input = in;
    if (!verifies && av_strstart(in->name, "rtsps:", NULL))
        return HOST_FAIL(GSIG_ERROR_UNSUPPORTED,
                         "%s: this version of FFmpeg cannot verify an RTSPS server's certificate", in->name);
    if (params->ca_file && access(params->ca_file, R_OK))
        return HOST_FAIL_ERRNO(GSIG_ERROR_IO, errno, "%s: %s", params->ca_file, strerror(errno));

    u->timeout = (int64_t)(AV_TIME_BASE * (params->timeout == GSIG_AUTO ? DEFAULT_TIMEOUT : params->timeout));
    u->ca_file = av_strdup(params->ca_file);
    AVFormatContext *file = d->file = avformat_alloc_context();
    if (!u->ca_file != !params->ca_file || !file ||
        !(file->protocol_whitelist = av_strdup(verifies ? PLAIN_PROTOCOLS "," TLS_PROTOCOLS : PLAIN_PROTOCOLS)) ||
        !(file->format_whitelist = av_strdup(VIDEO_DEMUXERS ",hls,rtp,rtsp")))
        return host_fail_memory();
    file->interrupt_callback = (AVIOInterruptCB){ is_interrupted, d };
    file->opaque = d;
    u->open = file->io_open;
    file->io_open = open_connection;

    /* RTSP ignores rw_timeout. To other protocols, `timeout` means other things: RTMP would listen. */
    AVDictionary *options = NULL;
    int error = add_options(u, &options);
    if (error >= 0 && rtsp)
        error = av_dict_set_int(&options, "timeout", u->timeout, 0);
    if (error >= 0)
        error = avformat_open_input(&d->file, in->name, NULL, &options);
    av_dict_free(&options);
    TRY(host->check(in));

    /* RTSP waits once for UDP, and then tries TCP. */
    u->deadline = av_gettime_relative() + 2 * u->timeout + ANALYSIS_TIME;
    return error < 0 ? fail_open(d, error) : GSIG_OK;
}

/* The deadline also catches what FFmpeg's time-outs miss: UDP, a playlist that no longer grows, and a camera that sends
 * only status reports. */
int url_read(demuxer *d, AVPacket *packet)
{
    url_state *u = &d->url;
    u->deadline = av_gettime_relative() + u->timeout;
    const int error = av_read_frame(d->file, packet);
    if (error >= 0 || error == AVERROR(EAGAIN))
        return error;
    if (u->ended)
        return AVERROR_EOF;
    const int below = d->file->pb && d->file->pb->error ? d->file->pb->error : error;
    const int cause = u->timed_out ? AVERROR(ETIMEDOUT) : below;
    d->input->live.lost = cause != AVERROR_EOF || u->unopened;
    return cause;
}

void url_begin_closing(demuxer *d)
{
    d->url.closing = true;
    d->url.timed_out = false;
    d->url.deadline = av_gettime_relative() + CLOSING_TIME;
}
