#include "pipeline/stream/routing.h"

#include "core/format.h"
#include "io/reader.h"
#include "signal/op/op.h"

#include <stdio.h>

#define MOST_NAMED 4 /* channels named in a warning */

static bool is_chosen(const routing *r, int channel)
{
    return r->all.channels[channel].picked;
}

/* A channel selected with `channel` is a signal, like a channel named in `columns`. */
static bool is_signal(const routing *r, int channel)
{
    const bool alone = r->source && source_params(r->source)->channel != GSIG_AUTO;
    return is_chosen(r, channel) && (alone || r->all.channels[channel].info.role == GSIG_ROLE_SIGNAL);
}

static gsig_status list_signals(routing *r)
{
    if (!(r->signals = calloc((size_t)r->all.format.channels, sizeof(*r->signals))))
        return fail_memory();
    r->input = r->all.format;
    r->input.channels = 0;
    for (int c = 0; c < r->all.format.channels; c++)
        if (is_signal(r, c))
            r->signals[r->input.channels++] = c;
    return GSIG_OK;
}

gsig_status routing_from_roles(routing *r, const gsig_format *all, const reader_channel *channels)
{
    r->all = (source_frames){ .format = *all, .channels = channels };
    return list_signals(r);
}

gsig_status routing_find_signals(routing *r, gsig_source *source)
{
    r->source = source;
    r->all = source_all_channels(source);
    TRY(list_signals(r));
    r->signalless = !r->input.channels;
    if (r->signalless)
        r->signals[r->input.channels++] = r->all.picks[0];
    return GSIG_OK;
}

/* Whether the output is the same kind of file as the source: audio to audio, or array to array. */
static bool stays_in_its_kind(const routing *r, const container *c)
{
    const char *own = source_extension(r->source);
    const container *kind;
    if (container_find("", own ? own : "wav", &kind))
        return false;
    return kind->writer == c->writer || (kind->writer->audio && c->writer->audio);
}

static bool makes_channels(const routing *r)
{
    return r->filtered.channels != r->input.channels;
}

static bool is_carried(const routing *r, int channel, const container *c, bool same_kind)
{
    const gsig_source_params *params = source_params(r->source);
    if (r->filtered.media != GSIG_MEDIA_SAMPLES) /* spectra have no rows for events */
        return false;
    if (is_signal(r, channel))
        return false;
    const bool signal = r->all.channels[channel].info.role == GSIG_ROLE_SIGNAL;
    if (same_kind && c->writer->copies_columns) /* the writer cannot copy a signal whose rows move */
        return signal && (r->filtered.rate != r->input.rate || r->all.regridded);
    if (signal && makes_channels(r))
        return false;
    if (is_chosen(r, channel))
        return true;
    if (params->channel != GSIG_AUTO || params->signals_only || dtype_is_complex(r->all.format.dtype))
        return false;
    return same_kind || (c->named && !signal);
}

/* The unit after the chain: a derivative makes "m" into "m/s", and "m/s" into "m/s^2". NULL if memory ran out. */
static char *unit_after(const char *unit, const processing *done, bool has_rate)
{
    if (done->traits & GSIG_OP_CHANGES_UNIT || !has_rate || !*unit)
        return strdup("");
    const char *slash = strrchr(unit, '/'), *end = strchr(unit, 0);
    int power = done->derivative;
    if (slash && (!strcmp(slash, "/s") || !strcmp(slash, "/s²") || !strcmp(slash, "/s^2") || !strcmp(slash, "/s2"))) {
        power += slash[2] ? 2 : 1;
        end = slash;
    }
    char *text;
    const int length = (int)(end - unit);
    const int written =
        power == 1 ? asprintf(&text, "%.*s/s", length, unit) : asprintf(&text, "%.*s/s^%d", length, unit, power);
    return written < 0 ? NULL : text;
}

static gsig_status change_units(routing *r, const processing *done)
{
    const bool has_rate = gsig_source_describe(r->source)->has_rate;
    for (int c = 0; c < r->output.channels; c++) {
        gsig_channel_info *info = &r->channels[c].info;
        if (r->channels[c].filtered && !(info->unit = r->texts[c] = unit_after(info->unit, done, has_rate)))
            return fail_memory();
    }
    return GSIG_OK;
}

static void warn_of_guesses(const routing *r)
{
    char list[MESSAGE_SIZE / 2] = "";
    int count = 0;
    for (int c = 0; c < r->all.format.channels; c++) {
        const reader_channel *channel = &r->all.channels[c];
        if (!channel->guessed || !is_chosen(r, c) || is_signal(r, c) || count++ >= MOST_NAMED)
            continue;
        snprintf(list + strlen(list), sizeof(list) - strlen(list), "%s%s (%s)", count > 1 ? ", " : "",
                 channel_title_of(&channel->info, c).text, channel->info.reason);
    }
    if (count)
        source_warn(r->source, "not filtered: %s%s; to filter a channel anyway, name it in `columns`", list,
                    SPELL(count > MOST_NAMED ? " and others; `gsig_source_decision()` lists them" : ""));
}

/* Adds the chain's channels that come from its input channel `index`. If the chain makes several of each, they are
 * named as bands of their signal; if it mixes them, they are only shared out among the signals' places. */
static gsig_status add_filtered(routing *r, int index)
{
    const int64_t in = r->input.channels, out = r->filtered.channels;
    const gsig_channel_info *signal = &r->all.channels[r->signals[index]].info;
    const int count = (int)(div_up((index + 1) * out, in) - div_up(index * out, in));
    for (int band = 0; band < count; band++) {
        const int at = r->output.channels++;
        gsig_channel_info *info = &r->channels[at].info;
        r->channels[at] = (writer_channel){ *signal, r->signals[index], true };
        if (!makes_channels(r))
            continue;
        info->name = info->unit = "";
        if (out % in || !*signal->name)
            continue;
        char *name;
        if (asprintf(&name, "%s band %d", signal->name, band) < 0)
            return fail_memory();
        info->name = r->texts[at] = name;
    }
    return GSIG_OK;
}

static gsig_status begin_output(routing *r, const gsig_format *filtered)
{
    const size_t most = (size_t)r->all.format.channels + (size_t)filtered->channels;
    r->output = r->filtered = *filtered;
    r->output.channels = 0;
    r->channels = calloc(most, sizeof(*r->channels));
    r->texts = calloc(most, sizeof(*r->texts));
    return r->channels && r->texts ? GSIG_OK : fail_memory();
}

static void add_carried(routing *r, int channel)
{
    r->channels[r->output.channels++] = (writer_channel){ r->all.channels[channel].info, channel, false };
}

gsig_status routing_carry_rest(routing *r, const gsig_format *filtered)
{
    TRY(begin_output(r, filtered));
    r->output.layout = GSIG_INTERLEAVED;
    for (int i = 0, signals = 0; i < r->all.format.channels; i++) {
        if (is_signal(r, i))
            TRY(add_filtered(r, signals++));
        else
            add_carried(r, i);
    }
    return GSIG_OK;
}

static gsig_status list_channels(routing *r, const container *c, const char *name)
{
    const bool same_kind = stays_in_its_kind(r, c);
    for (int i = 0, signals = 0; i < r->all.format.channels; i++) {
        const gsig_channel_info *info = &r->all.channels[i].info;
        const bool carried = is_carried(r, i, c, same_kind);
        if (carried && c->lossy && info->role != GSIG_ROLE_SIGNAL)
            return FAIL(GSIG_ERROR_INVALID,
                        "%s: lossy audio cannot hold the codes of %s; write .wav, or leave it out with `columns`", name,
                        channel_title_of(info, i).text);
        if (carried && !is_chosen(r, i))
            source_read_unchosen(r->source);
        if (carried)
            add_carried(r, i);
        else if (is_signal(r, i))
            TRY(add_filtered(r, signals++));
    }
    if (!r->output.channels) /* a table's copy, whose writer wants a channel to count rows by */
        add_carried(r, *r->signals);
    return GSIG_OK;
}

gsig_status routing_plan(routing *r, const gsig_format *filtered, const processing *done, const container *c,
                         const char *name)
{
    TRY(begin_output(r, filtered));
    if (!done->copies)
        warn_of_guesses(r);
    TRY(list_channels(r, c, name));
    const bool other_units = done->derivative || done->traits & GSIG_OP_CHANGES_UNIT;
    return other_units && !makes_channels(r) ? change_units(r, done) : GSIG_OK;
}

gsig_status routing_check_tail(const routing *r, const gsig_op *chain)
{
    for (const writer_channel *c = r->channels; chain->has_tail && c < r->channels + r->output.channels; c++)
        if (!c->filtered)
            return FAIL(
                GSIG_ERROR_INVALID, "the chain adds a tail, for which %s has no values, as it is not filtered%s",
                channel_title_of(&c->info, c->origin).text, r->source ? SPELL("; leave it out with `columns`") : "");
    return GSIG_OK;
}

bool routing_is_direct(const routing *r)
{
    return !r->signalless && r->input.channels == gsig_source_format(r->source)->channels &&
           r->output.channels == r->filtered.channels;
}

int routing_source_channel(const routing *r, int signal)
{
    int channel = signal;
    while (r->all.picks[channel] != r->signals[signal])
        channel++;
    return channel;
}

writer_part routing_part(const routing *r)
{
    return (writer_part){ r->source, r->output, r->channels, makes_channels(r) };
}

void routing_free(routing *r)
{
    for (int c = 0; r->texts && c < r->output.channels; c++)
        free(r->texts[c]);
    free(r->texts);
    free(r->channels);
    free(r->signals);
}
