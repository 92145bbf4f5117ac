/* iXML and GUANO, the texts in which field recorders describe a take. They are edited in place, so that all but the
 * rates, the positions and the list of tracks stays as it was. */
#include "io/audio/metadata/schemes.h"

#include <inttypes.h>
#include <stdio.h>

/* The content of the first such element within `xml`, which is moved past it. Its `at` is NULL if there is none. */
static cursor take_element(cursor *xml, const char *name)
{
    char open[64], close[64];
    const size_t size = (size_t)snprintf(open, sizeof(open), "<%s>", name);
    snprintf(close, sizeof(close), "</%s>", name);
    const uint8_t *begin = xml->left ? memmem(xml->at, xml->left, open, size) : NULL;
    const uint8_t *end = begin ? memmem(begin, xml->left - (size_t)(begin - xml->at), close, size + 1) : NULL;
    if (!end)
        return (cursor){ 0 };
    cursor_take(xml, (size_t)(end - xml->at) + size + 1);
    return (cursor){ .at = begin + size, .left = (size_t)(end - begin) - size };
}

static cursor element(cursor xml, const char *name)
{
    return take_element(&xml, name);
}

static uint64_t number_of(cursor content)
{
    return content.at ? strtoull((const char *)content.at, NULL, 10) : 0;
}

static const key_name entities[] = {
    { "&amp;", "&" }, { "&lt;", "<" }, { "&gt;", ">" }, { "&quot;", "\"" }, { "&apos;", "'" }, { 0 },
};

static void unescape(buffer *b, cursor text)
{
    while (text.left) {
        const key_name *entity = entities;
        while (entity->name && !cursor_skip(&text, entity->name, strlen(entity->name)))
            entity++;
        if (entity->name) {
            buffer_put(b, entity->key, 1);
        } else if (cursor_skip(&text, "&#", 2)) {
            const int base = cursor_skip(&text, "x", 1) ? 16 : 10;
            char *end;
            buffer_character(b, (uint32_t)strtoul((const char *)text.at, &end, base));
            cursor_take(&text, (size_t)(end - (const char *)text.at) + 1);
        } else {
            buffer_put(b, cursor_take(&text, 1).at, 1);
        }
    }
}

static void escape(buffer *b, const char *text)
{
    for (; *text; text++) {
        const char *entity = name_of_key(entities, (char[]){ *text, 0 });
        buffer_put(b, entity ? entity : text, entity ? strlen(entity) : 1);
    }
}

/* The channel of a track, from 1; `place` is the track's position in the list. */
static uint64_t channel_of(cursor track, uint64_t place)
{
    const uint64_t index = number_of(element(track, "INTERLEAVE_INDEX"));
    return index ? index : place;
}

gsig_status ixml_interpret(reader *r, const char *xml)
{
    cursor list = element(cursor_of(xml), "TRACK_LIST"), track;
    for (uint64_t place = 1; (track = take_element(&list, "TRACK")).at; place++) {
        const uint64_t channel = channel_of(track, place);
        buffer name = { 0 };
        unescape(&name, element(track, "NAME"));
        const bool there = channel <= (uint64_t)r->format.channels;
        TRY(buffer_close(&name, there ? reader_name_channel(r, (int)channel - 1, buffer_text(&name), "") : GSIG_OK));
    }
    return GSIG_OK;
}

static bool has_names(const writer *w)
{
    for (int c = 0; w->like && audio_channels(w) == w->format.channels && c < w->format.channels; c++)
        if (*w->channels[c].info.name)
            return true;
    return false;
}

static void put_tracks(buffer *b, const writer *w)
{
    buffer_print(b, "<TRACK_COUNT>%d</TRACK_COUNT>\n", audio_channels(w));
    for (int c = 0, count = has_names(w) ? w->format.channels : 0; c < count; c++) {
        buffer_print(b, "<TRACK><CHANNEL_INDEX>%d</CHANNEL_INDEX><INTERLEAVE_INDEX>%d</INTERLEAVE_INDEX><NAME>",
                     w->channels[c].origin + 1, c + 1);
        escape(b, w->channels[c].info.name);
        buffer_print(b, "</NAME></TRACK>\n");
    }
}

void ixml_write(buffer *b, const kept *k, const form_style *style)
{
    if (!has_names(k->writer) || metadata_find(k->reader, CHUNK_RIFF, "iXML"))
        return;
    const size_t body = form_begin(b, style, "iXML");
    buffer_print(
        b, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<BWFXML>\n<IXML_VERSION>1.5</IXML_VERSION>\n<TRACK_LIST>");
    put_tracks(b, k->writer);
    buffer_print(b, "</TRACK_LIST>\n</BWFXML>\n");
    form_end(b, style, body);
}

/* The elements that count frames, or frames a second. Some are halves of a 64-bit count. */
typedef struct counter {
    const char *low, *high;
    bool within_file; /* a position in the file; else the count follows the stated rate */
} counter;

static const counter counters[] = {
    { .low = "FILE_SAMPLE_RATE" },
    { .low = "DIGITIZER_SAMPLE_RATE" }, /* its ratio to the file's rate tells of a pull-up */
    { .low = "TIMESTAMP_SAMPLE_RATE" },
    { .low = "TIMESTAMP_SAMPLES_SINCE_MIDNIGHT_LO", .high = "TIMESTAMP_SAMPLES_SINCE_MIDNIGHT_HI" },
    { .low = "BWF_TIME_REFERENCE_LOW", .high = "BWF_TIME_REFERENCE_HIGH" },
    { .low = "SYNC_POINT_LOW", .high = "SYNC_POINT_HIGH", .within_file = true },
    { .low = "SYNC_POINT_EVENT_DURATION", .within_file = true },
};

/* Consumes the opening tag of an element that has this name. */
static bool opens(cursor *xml, const char *name)
{
    cursor c = *xml;
    if (!name || !cursor_skip(&c, "<", 1) || !cursor_skip(&c, name, strlen(name)) || !cursor_skip(&c, ">", 1))
        return false;
    *xml = c;
    return true;
}

/* If `xml` is at a number that must change, consumes the opening tag and the number, and appends the tag with the new
 * number. `scope` has the number's other half. */
static bool update_number(buffer *b, const kept *k, cursor *xml, cursor scope)
{
    static const int bits[] = { [GSIG_SAMPLE_S16] = 16,
                                [GSIG_SAMPLE_S24] = 24,
                                [GSIG_SAMPLE_S32] = 32,
                                [GSIG_SAMPLE_F32] = 32,
                                [GSIG_SAMPLE_F64] = 64 };
    cursor rest = *xml;
    bool found = opens(&rest, "AUDIO_BIT_DEPTH");
    uint64_t value = (uint64_t)bits[k->writer->type];
    for (const counter *c = counters; !found && c < counters + COUNT(counters); c++) {
        const bool high = opens(&rest, c->high);
        found = high || opens(&rest, c->low);
        if (!found)
            continue;
        const uint64_t other = c->high ? number_of(element(scope, high ? c->low : c->high)) : 0;
        const uint64_t count = high ? (number_of(rest) << 32) + other : (other << 32) + number_of(rest);
        value = kept_scale(count, c->within_file ? k->stretch : k->rate_ratio, UINT64_MAX);
        value = high ? value >> 32 : c->high ? value & UINT32_MAX : value;
    }
    const size_t digits = found ? strspn((const char *)rest.at, "0123456789") : 0;
    if (!digits || value == number_of(rest))
        return false;
    buffer_put(b, xml->at, (size_t)(rest.at - xml->at));
    buffer_print(b, "%" PRIu64, value);
    cursor_take(&rest, digits);
    *xml = rest;
    return true;
}

void ixml_update(buffer *b, const kept *k, const char *text)
{
    enum { SCOPE = 8192 }; /* bytes of an element within which both halves of a count lie */
    cursor xml = cursor_of(text), scope = { xml.at, MIN(xml.left, SCOPE), false };
    const cursor tracks = k->same_channels ? (cursor){ 0 } : element(xml, "TRACK_LIST");
    while (xml.left) {
        cursor ahead = xml;
        if (opens(&ahead, "SYNC_POINT") || opens(&ahead, "SPEED") || opens(&ahead, "BEXT"))
            scope = cursor_take(&ahead, SCOPE);
        if (tracks.left && xml.at == tracks.at) {
            put_tracks(b, k->writer);
            cursor_take(&xml, tracks.left);
        } else if (*xml.at != '<' || !update_number(b, k, &xml, scope)) {
            buffer_put(b, cursor_take(&xml, 1).at, 1);
        }
    }
}

const char *guano_field(const char *text, const char *name)
{
    for (const char *line = text; line; line = strchr(line, '\n')) {
        line += strspn(line, " \r\n");
        if (!strncmp(line, name, strlen(name)) && line[strlen(name)] == ':')
            return line + strlen(name) + 1 + strspn(line + strlen(name) + 1, " ");
    }
    return NULL;
}

void guano_update(buffer *b, const kept *k, const char *text)
{
    const char *rate = guano_field(text, "Samplerate");
    const size_t digits = rate ? strspn(rate, "0123456789") : 0;
    if (digits) {
        buffer_put(b, text, (size_t)(rate - text));
        buffer_print(b, "%" PRIu64, kept_scale(strtoull(rate, NULL, 10), k->rate_ratio, UINT64_MAX));
        text = rate + digits;
    }
    buffer_put(b, text, strlen(text));
}
