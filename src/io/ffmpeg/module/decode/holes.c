#include "io/ffmpeg/module/decode/holes.h"

#include <math.h>

#define MIN_HOLE 0.05 /* seconds that mean lost sound even where timestamps jitter */
#define STEADY   8    /* punctual pieces that show that the timestamps do not jitter */

double holes_longest(const decoder *d)
{
    return strcmp(d->demuxer.file->iformat->name, "ogg") ? 3600 : 60; /* each stream of a chain has its own clock */
}

/* A timestamp is rounded to a tick, but what was lost is likely whole packets, or else whole ticks. */
static int64_t frames_in_hole(const hole_finder *h, double seconds, double tick, double rate)
{
    const double packets = h->frames ? round(seconds * rate / (double)h->frames) * (double)h->frames : 0;
    return (int64_t)(fabs(packets / rate - seconds) <= 0.51 * tick ? packets
                                                                   : round(round(seconds / tick) * tick * rate));
}

int64_t holes_step(hole_finder *h, const decoder *d, int64_t pts, int64_t frames, double rate, bool lost)
{
    const double tick = av_q2d(d->stream->time_base), time = (double)pts * tick;
    const double late = pts != AV_NOPTS_VALUE && h->started ? time - h->due : 0;
    const bool regular = lost || (h->steady >= STEADY && d->codec->codec_id != AV_CODEC_ID_VORBIS);
    const double least = regular ? fmin(fmax(0.5 * (double)h->frames / rate, 3 * tick), MIN_HOLE) : MIN_HOLE;
    int64_t missing = 0;
    if (fabs(late) <= tick + 1 / rate) {
        h->steady += h->steady >= 0 && h->steady < STEADY;
        h->due = h->started || pts == AV_NOPTS_VALUE ? h->due : time;
    } else if (late - h->early > least) {
        missing = frames_in_hole(h, fmin(late - h->early, 1e15 / rate), tick, rate);
        h->due += h->early + (double)missing / rate;
        h->early = 0;
    } else {
        h->steady = h->steady > 1 ? -1 : 0; /* priming can move the first frame's timestamp */
        h->early = late < -1 ? 0 : fmax(h->early - late, 0);
        h->due = time;
    }
    h->started |= pts != AV_NOPTS_VALUE;
    h->due += (double)frames / rate;
    h->frames = frames;
    return missing;
}

/* In MP4, the packet before a hole lasts until the hole ends. */
static int64_t frames_in_packet(const decoder *d, double rate, int64_t before)
{
    const int known = av_get_audio_frame_duration2(d->stream->codecpar, d->packet->size);
    const int64_t stated =
        (int64_t)fmin(round((double)d->packet->duration * av_q2d(d->stream->time_base) * rate), INT32_MAX);
    const bool stretches = before && !strncmp(d->demuxer.file->iformat->name, "mov", 3);
    return known > 0 ? known : stretches ? MIN(stated, before) : stated;
}

static gsig_status read_packets(decoder *d, double rate, int64_t packets, packet_stats *found)
{
    hole_finder finder = { 0 };
    int64_t bytes = 0, frames = 0, longest = 0;
    for (; packets && !found->has_holes; packets--) {
        TRY(decoder_hold_packet(d));
        if (!d->holding)
            break;
        const int64_t length = frames_in_packet(d, rate, longest);
        if (length > 0) {
            found->has_holes = holes_step(&finder, d, d->packet->pts, length, rate, false) > 0;
            longest = MAX(longest, length);
            bytes += d->packet->size;
            frames += length;
        } else {
            finder = (hole_finder){ 0 };
        }
        decoder_drop_packet(d);
    }
    found->bit_rate = frames ? 8 * rate * (double)bytes / (double)frames : 0;
    return GSIG_OK;
}

gsig_status packets_probe(const decoder *d, double rate, int64_t packets, packet_stats *found)
{
    input *in = d->demuxer.input;
    const int64_t position = in->position;
    decoder second = { 0 };
    *found = (packet_stats){ 0 };
    in->position = 0;
    gsig_status status = decoder_open(&second, in, d->track);
    if (!status && second.stream)
        status = read_packets(&second, rate, packets, found);
    decoder_close(&second);
    in->position = position;
    return status == GSIG_ERROR_DATA ? GSIG_OK : status; /* damage is reported when reading reaches it */
}
