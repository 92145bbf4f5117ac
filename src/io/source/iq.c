/* Reads pairs of real channels as the I and Q of complex channels. The source sees the reader's format as complex, and
 * the reader sees it as it is stored. */
#include "core/format.h"
#include "io/pcm.h"
#include "io/source/state.h"

static bool source_can_pair(const gsig_source *s)
{
    const bool by_columns = s->cls->selects && !s->cls->holds_markers; /* a table, or an instrument's signals */
    return s->cls != &reader_memory && !by_columns && !dtype_is_complex(s->reader.format.dtype) &&
           s->reader.format.channels % 2 == 0;
}

gsig_status source_require_iq_choice(const gsig_source *s, const char *demodulator)
{
    if (!source_can_pair(s) || s->n_channels != 2 || s->format.channels != 2 || s->reader.params.columns)
        return GSIG_OK;
    return FAIL(
        GSIG_ERROR_INVALID,
        "%s: %s needs to know what the two channels are; give `iq` if they are I and Q, or give `columns=1,2` if "
        "each is a signal",
        s->reader.input.name, demodulator);
}

gsig_status source_pair_channels(gsig_source *s)
{
    reader *r = &s->reader;
    s->stored = r->format;
    if (!r->params.iq || dtype_is_complex(r->format.dtype))
        return GSIG_OK;
    if (r->format.channels % 2)
        return FAIL(GSIG_ERROR_INVALID, "%s: `iq` takes channels in pairs, and there %s %d", r->input.name,
                    r->format.channels == 1 ? "is" : "are", r->format.channels);
    if (!source_can_pair(s))
        return FAIL(GSIG_ERROR_INVALID, "%s: `iq` is for sound and arrays, not %s; copy the two signals to .npy first",
                    r->input.name, r->container);

    const bool wide = r->format.dtype == GSIG_FLOAT64 || (r->format.dtype == GSIG_INT32 && (!r->bits || r->bits > 24));
    r->format.dtype = wide ? GSIG_COMPLEX128 : GSIG_COMPLEX64;
    r->format.channels /= 2;
    r->flat = r->format.channels == 1;
    r->speakers = 0;
    r->file_channels = 0;
    r->channels_from = "pairs of I and Q";
    channels_free(r->channels, r->n_channels);
    r->channels = NULL;
    r->n_channels = 0;
    return GSIG_OK;
}

static void exchange_formats(gsig_source *s)
{
    if (s->stored.channels == s->reader.format.channels)
        return;
    const gsig_format other = s->stored;
    s->stored = s->reader.format;
    s->reader.format = other;
}

gsig_status source_call_read(gsig_source *s, void *data, int64_t frames, int64_t *got)
{
    exchange_formats(s);
    const gsig_status status = s->cls->read(&s->reader, data, frames, got);
    exchange_formats(s);
    if (!status && s->stored.dtype != s->reader.format.dtype && dtype_is_pcm(s->stored.dtype))
        pcm_widen(dtype_real(s->reader.format.dtype), data, s->stored.dtype, (size_t)(*got * s->stored.channels));
    return status;
}

gsig_status source_call_seek(gsig_source *s, int64_t frame)
{
    exchange_formats(s);
    const gsig_status status = s->cls->seek ? s->cls->seek(&s->reader, frame, &s->decoded) : GSIG_OK;
    exchange_formats(s);
    return status;
}
