/* The auxi chunk, with which a software-defined radio marks a WAV as I and Q and gives its start and centre frequency.
 * It is SpectraVue's structure, or from SDR Console, XML in UTF-16. */
#include "core/format.h"
#include "core/params/text.h"
#include "io/audio/metadata/schemes.h"
#include "io/recording/iso_time.h"
#include "io/source/source.h"

#include <math.h>
#include <stdio.h>
#include <time.h>

enum { START = 0, STOP = 16, CENTER = 32, SIZE = 164 };

/* Windows' SYSTEMTIME: year, month, weekday, day, hour, minute, second and millisecond. */
static double read_time(cursor c)
{
    int f[8];
    for (int i = 0; i < COUNT(f); i++)
        f[i] = (int)cursor_number(&c, 2);
    char text[64];
    snprintf(text, sizeof(text), "%d-%d-%d %d:%d:%d.%03d", f[0], f[1], f[3], f[4], f[5], f[6], f[7]);
    return iso_time_parse(text, NULL);
}

static void put_time(buffer *b, double time)
{
    struct tm t;
    if (!(fabs(time) < 1e11) || !gmtime_r(&(time_t){ (time_t)floor(time + 0.5e-3) }, &t)) {
        buffer_put(b, NULL, STOP - START);
        return;
    }
    const int milliseconds = (int)((time + 0.5e-3 - floor(time + 0.5e-3)) * 1000);
    const int f[] = {
        t.tm_year + 1900, t.tm_mon + 1, t.tm_wday, t.tm_mday, t.tm_hour, t.tm_min, t.tm_sec, milliseconds
    };
    for (int i = 0; i < COUNT(f); i++)
        buffer_number(b, (uint64_t)f[i], 2);
}

static bool is_xml(cursor auxi)
{
    return cursor_skip(&auxi, "<\0", 2) || cursor_skip(&auxi, "\xFF\xFE", 2);
}

static const char *attribute(const char *xml, const char *lead)
{
    const char *found = strstr(xml, lead);
    return found ? found + strlen(lead) : "";
}

gsig_status auxi_interpret(reader *r, cursor auxi)
{
    if (r->format.channels % 2)
        return GSIG_OK;
    buffer xml = { 0 };
    double center = (double)cursor_number_at(auxi, CENTER, 4), start = read_time(auxi);
    if (is_xml(auxi)) {
        buffer_from_utf16(&xml, auxi);
        center = (double)strtoll(attribute(buffer_text(&xml), "RadioCenterFreq=\""), NULL, 10);
        const double seconds = (double)strtoll(attribute(buffer_text(&xml), "UTCSeconds=\""), NULL, 10);
        start = seconds > 0 ? seconds : NAN;
    }
    r->params.iq = true;
    r->center_frequency = center > 0 ? center : NAN;
    r->start_time = isnan(start) ? r->start_time : start;
    return buffer_close(&xml, reader_decide(r, "channels", "I and Q", "it has a radio's auxi chunk"));
}

gsig_status auxi_interpret_tag(reader *r, const char *value)
{
    if (r->format.channels % 2)
        return GSIG_OK;
    double center;
    r->params.iq = true;
    r->center_frequency = text_to_real(value, &center) ? center : NAN;
    return reader_decide(r, "channels", "I and Q", "it has the tag " IQ_KEY);
}

double auxi_center(const kept *k)
{
    return k->writer->like ? gsig_source_describe(k->writer->like)->center_frequency - k->shift : NAN;
}

bool auxi_is_written(const kept *k)
{
    const writer *w = k->writer;
    return dtype_is_complex(w->format.dtype) && w->origin &&
           (metadata_find(k->reader, CHUNK_RIFF, "auxi") ||
            isfinite(gsig_source_describe(w->origin)->center_frequency));
}

void auxi_write(buffer *b, const kept *k, const form_style *style)
{
    if (!auxi_is_written(k))
        return;
    const writer *w = k->writer;
    const double center = round(auxi_center(k));
    if (center < 0 || center > UINT32_MAX)
        source_warn(w->origin, "WAV cannot hold a centre frequency of %.0f Hz; .sigmf can", center);

    const size_t body = form_begin(b, style, "auxi");
    const reader_chunk *own = metadata_find(k->reader, CHUNK_RIFF, "auxi");
    if (own && own->size >= CENTER + 4 && !is_xml(chunk_cursor(own))) {
        buffer_put(b, own->data, own->size);
    } else {
        put_time(b, k->start);
        put_time(b, w->format.length < 0 ? NAN : k->start + (double)w->format.length / k->rate);
        buffer_put(b, NULL, SIZE - CENTER);
    }
    buffer_set(b, body + CENTER, center >= 0 && center <= UINT32_MAX ? (uint64_t)center : 0, 4);
    form_end(b, style, body);
}
