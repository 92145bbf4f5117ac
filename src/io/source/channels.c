/* Selects the reader's channels that a source gives, and detects their roles if the reader does not. */
#include "core/format.h"
#include "io/pcm.h"
#include "io/source/state.h"

#define PIPE_SURVEY (16 << 20) /* bytes of a pipe that are buffered to detect its channels' roles */
#define FIRST_LOOK  256        /* frames, which are enough to recognise a typical signal */
#define MOST_JUDGED 4096       /* channels; a wider array is an image or a batch, with no column of markers */

/* The stored number, with no scaling to full scale. */
static double stored_value(const char *frames, gsig_dtype dtype, size_t index)
{
    switch (dtype) {
    case GSIG_INT16:
        return ((const int16_t *)frames)[index];
    case GSIG_INT32:
        return ((const int32_t *)frames)[index];
    case GSIG_FLOAT32:
        return ((const float *)frames)[index];
    default:
        return ((const double *)frames)[index];
    }
}

/* Returns whether any channel is still in doubt. */
static bool add_frames(const gsig_format *format, value_profile *profiles, const char *frames, int64_t count)
{
    bool open = false;
    for (int c = 0; c < format->channels; c++) {
        for (int64_t i = 0; i < count; i++)
            if (!profile_add(&profiles[c], stored_value(frames, format->dtype, (size_t)(i * format->channels + c))))
                break;
        open |= !profiles[c].busy;
    }
    return open;
}

static gsig_status profile_channels(gsig_source *s, value_profile *profiles)
{
    const gsig_format *format = &s->reader.format;
    if (!s->info.seekable) {
        const int64_t most = MAX(PIPE_SURVEY / (int64_t)gsig_format_frame_size(format), FIRST_LOOK);
        for (int64_t seen = 0; seen < most && !s->ended; seen = s->n_ahead) {
            TRY(source_decode_ahead(s, MAX(seen, FIRST_LOOK)));
            if (!add_frames(format, profiles, s->ahead + (size_t)seen * gsig_format_frame_size(format),
                            s->n_ahead - seen))
                break;
        }
        return GSIG_OK;
    }
    int64_t got, frames = MIN(FIRST_LOOK, s->scratch_frames);
    for (bool open = true; open; frames = s->scratch_frames) {
        TRY(source_read_all(s, s->scratch, frames, &got));
        open = got && add_frames(format, profiles, s->scratch, got);
    }
    return gsig_source_seek(s, 0);
}

static gsig_status judge_array(gsig_source *s)
{
    const int count = s->n_channels;
    if (count == 1 || count > MOST_JUDGED || dtype_is_complex(s->reader.format.dtype))
        return GSIG_OK;
    value_profile *profiles = calloc((size_t)count, sizeof(*profiles));
    const gsig_status status = profiles ? profile_channels(s, profiles) : fail_memory();
    bool any_signal = false;
    for (int c = 0; !status && c < count; c++)
        any_signal |= profiles[c].changes && role_judge_unnamed(&profiles[c]).role == GSIG_ROLE_SIGNAL;
    for (int c = 0; any_signal && c < count; c++) {
        const role_verdict verdict = role_judge_unnamed(&profiles[c]);
        if (verdict.role != GSIG_ROLE_SIGNAL)
            channel_set_role(&s->channels[c], verdict);
    }
    free(profiles);
    return status;
}

static gsig_status apply_columns(gsig_source *s)
{
    const int count = s->n_channels;
    const char **names = calloc((size_t)count, sizeof(*names));
    column_choice *choices = calloc((size_t)count, sizeof(*choices));
    gsig_status status = names && choices ? GSIG_OK : fail_memory();
    for (int c = 0; !status && c < count; c++)
        names[c] = *s->channels[c].info.name ? s->channels[c].info.name : NULL;
    if (!status)
        status = reader_choose(&s->reader, "`columns`", s->reader.params.columns, count, names, choices);
    for (int c = 0; !status && c < count; c++) {
        s->channels[c].unchosen = choices[c] == COLUMN_LEFT_OUT;
        if (choices[c] == COLUMN_NAMED)
            channel_set_role(&s->channels[c], role_asked);
    }
    free(names);
    free(choices);
    return status;
}

static gsig_status explain_roles(gsig_source *s)
{
    bool plain = true;
    for (int c = 0; c < s->n_channels; c++)
        plain &= s->channels[c].info.role == GSIG_ROLE_SIGNAL;
    for (int c = 0; c < s->n_channels && !plain; c++)
        TRY(reader_decide_role(&s->reader, c + 1, &s->channels[c].info));
    return GSIG_OK;
}

static gsig_status pick_channels(gsig_source *s)
{
    const gsig_source_params *params = &s->reader.params;
    if (!(s->picks = calloc((size_t)s->n_channels, sizeof(*s->picks))))
        return fail_memory();
    int count = 0;
    for (int c = 0; c < s->n_channels; c++)
        if (!s->channels[c].unchosen && (!params->signals_only || s->channels[c].info.role == GSIG_ROLE_SIGNAL))
            s->picks[count++] = c;
    if (!count)
        return FAIL(GSIG_ERROR_INVALID, "%s: no channel is left to read as a signal; name one in `columns`",
                    s->reader.input.name);
    if (params->channel >= count)
        return FAIL(GSIG_ERROR_INVALID, "%s: the channel asked for is not there; the input has only %d",
                    s->reader.input.name, count);
    s->info.channels = s->reader.file_channels ? s->reader.file_channels : s->cls->selects ? count : s->n_channels;
    if (params->channel != GSIG_AUTO) {
        s->picks[0] = s->picks[params->channel];
        count = 1;
    }
    s->format.channels = count;
    for (int i = 0; i < count; i++)
        s->channels[s->picks[i]].picked = true;
    if (count != s->n_channels || params->channel != GSIG_AUTO)
        s->info.speakers = 0;
    return GSIG_OK;
}

gsig_status source_find_channels(gsig_source *s)
{
    /* The source takes over the channels, since a seek may open the reader again. */
    reader *r = &s->reader;
    TRY(reader_list_channels(r));
    s->channels = r->channels;
    s->n_channels = r->n_channels;
    r->channels = NULL;
    r->n_channels = 0;

    if (s->cls->holds_markers)
        TRY(judge_array(s));
    if (r->params.columns && !s->cls->selects)
        TRY(apply_columns(s));
    if (s->cls->holds_markers)
        TRY(explain_roles(s));
    TRY(pick_channels(s));

    s->role_asked = message_phrase(role_asked.reason, NULL);
    for (int c = 0; c < s->n_channels; c++)
        if (s->channels[c].info.reason == role_asked.reason)
            s->channels[c].info.reason = s->role_asked.text;
    return GSIG_OK;
}
