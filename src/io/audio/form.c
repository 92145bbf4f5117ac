#include "io/audio/form.h"

#include "io/audio/metadata/metadata.h"

#define MAX_SIZE    (1ULL << 61)
#define PLACEHOLDER 0x7F000000 /* from here up, a size in a pipe only means "long" */

const form_style form_riff = { CHUNK_RIFF, 4, 4, 2, .first = 12, .sound = "data" };
const form_style form_rifx = { CHUNK_RIFX, 4, 4, 2, .big_endian = true, .first = 12, .sound = "data" };
const form_style form_w64 = { CHUNK_RIFF, 16, 8, 8, .counts_header = true, .first = 40, .sound = "data" };
const form_style form_aiff = { CHUNK_AIFF, 4, 4, 2, .big_endian = true, .first = 12, .sound = "SSND" };
const form_style form_caf = { CHUNK_CAF, 4, 8, 1, .big_endian = true, .first = 8, .sound = "data" };

/* Most W64 GUIDs are an id followed by W64_SUFFIX; w64_ids lists the exceptions. */
#define W64_SUFFIX "\xF3\xAC\xD3\x11\x8C\xD1\x00\xC0\x4F\x8E\xDB\x8A"
static const struct {
    const char *id, *guid;
} w64_ids[] = {
    { "RIFF", "riff\x2E\x91\xCF\x11\xA5\xD6\x28\xDB\x04\xC1\x00\x00" },
    { "LIST", "list\x2F\x91\xCF\x11\xA5\xD6\x28\xDB\x04\xC1\x00\x00" },
    { W64_SUMMARY, "\xBC\x94\x5F\x92\x5A\x52\xD2\x11\x86\xDC\x00\xC0\x4F\x8E\xDB\x8A" },
};

const form_style *form_style_of(const uint8_t head[FORM_HEAD])
{
    const bool wave = !memcmp(head + 8, "WAVE", 4);
    if (wave && (!memcmp(head, "RIFF", 4) || !memcmp(head, "RF64", 4) || !memcmp(head, "BW64", 4)))
        return &form_riff;
    if (wave && !memcmp(head, "RIFX", 4))
        return &form_rifx;
    if (!memcmp(head, w64_ids[0].guid, 16) && !memcmp(head + 24, "wave", 4))
        return &form_w64;
    if (!memcmp(head, "FORM", 4) && !memcmp(head + 8, "AIF", 3))
        return &form_aiff;
    return memcmp(head, "caff", 4) ? NULL : &form_caf;
}

static bool is_id(const uint8_t *id)
{
    for (int i = 0; i < 4; i++)
        if (id[i] < ' ' || id[i] > '~')
            return false;
    return true;
}

static const char *w64_id(const uint8_t guid[16])
{
    for (int i = 0; i < COUNT(w64_ids); i++)
        if (!memcmp(guid, w64_ids[i].guid, 16))
            return w64_ids[i].id;
    return is_id(guid) && !memcmp(guid + 4, W64_SUFFIX, 12) ? (const char *)guid : "junk";
}

gsig_status form_read_header(input *in, const form_style *style, form_chunk *chunk)
{
    uint8_t bytes[24];
    size_t got;
    const size_t size = (size_t)form_header_size(style);
    TRY(input_read(in, bytes, size, &got));
    const uint64_t declared =
        cursor_number_at((cursor){ bytes, got, style->big_endian }, style->id_size, style->size_size);
    const uint64_t counted = style->counts_header ? size : 0;
    *chunk = (form_chunk){ .body = in->position, .size = (int64_t)MIN(MAX(declared, counted) - counted, MAX_SIZE) };
    if (got == size && (style == &form_w64 ? declared >= counted || !memcmp(bytes, "data", 4) : is_id(bytes)))
        memcpy(chunk->id, style == &form_w64 ? w64_id(bytes) : (const char *)bytes, 4);
    return GSIG_OK;
}

int64_t form_next(const form_style *style, const form_chunk *chunk)
{
    return chunk->body + div_up(chunk->size, (int64_t)style->alignment) * (int64_t)style->alignment;
}

gsig_status form_keep(reader *r, const form_style *style, const form_chunk *chunk)
{
    static const char *const passed[] = {
        "JUNK", "junk", "JUNQ", "PAD ", "FLLR", "free", "elm1", "elmo",                         /* padding */
        "RIFF", "ds64", "fact", "data", "COMM", "FVER", "desc", "kuki", "pakt", "wave", "kiwi", /* the sample format */
        "PEAK", "peak", "levl", "ovwf", "ovvw", "LGWV", "MD5 ", "SyLp", /* summaries of the samples */
    };
    for (int i = 0; i < COUNT(passed); i++)
        if (!strcmp(chunk->id, passed[i]))
            return GSIG_OK;
    if (!input_is_pipe(&r->input) && chunk->size > r->input.size - chunk->body)
        return GSIG_OK;
    return metadata_load(r, style->kind, chunk->id, chunk->body, chunk->size);
}

gsig_status form_peek_header(input *in, const form_style *style, int64_t offset, form_chunk *chunk)
{
    const int64_t position = in->position;
    in->position = offset;
    const gsig_status status = form_read_header(in, style, chunk);
    in->position = position;
    return status;
}

gsig_status form_keep_all(reader *r, const form_style *style)
{
    form_chunk chunk;
    for (int64_t offset = style->first;; offset = form_next(style, &chunk)) {
        TRY(form_peek_header(&r->input, style, offset, &chunk));
        const bool sound = !strcmp(chunk.id, style->sound);
        if (!*chunk.id || (sound && (!chunk.size || input_is_pipe(&r->input))))
            return GSIG_OK;
        if (!sound)
            TRY(form_keep(r, style, &chunk));
    }
}

gsig_status form_spool_for_trailer(input *in)
{
    uint8_t head[FORM_HEAD];
    TRY(input_peek(in, 0, head, sizeof(head)));
    const form_style *style = form_style_of(head);
    if (!input_is_pipe(in) || !style || style == &form_caf)
        return GSIG_OK;
    const bool wide = !memcmp(head + 12, "ds64", 4);
    form_chunk whole, chunk;
    TRY(form_peek_header(in, style, 0, &whole));
    if (wide)
        whole.size = (int64_t)MIN(cursor_number_at((cursor){ head, sizeof(head), false }, 20, 8), MAX_SIZE);
    if (whole.size >= (wide || style == &form_w64 ? (int64_t)MAX_SIZE : PLACEHOLDER))
        return GSIG_OK;

    const int64_t end = whole.body + whole.size - form_header_size(style);
    for (int64_t offset = style->first; offset <= MIN(end, MAX_PIPE_HEADER); offset = form_next(style, &chunk)) {
        TRY(form_peek_header(in, style, offset, &chunk));
        if (!*chunk.id)
            break;
        if (strcmp(chunk.id, style->sound) != 0)
            continue;
        if (wide) {
            TRY(input_peek(in, 28, &chunk.size, sizeof(chunk.size)));
            chunk.size = (int64_t)MIN((uint64_t)chunk.size, MAX_SIZE);
        }
        return form_next(style, &chunk) <= end ? input_spool(in) : GSIG_OK;
    }
    return GSIG_OK;
}

bool form_take(cursor *list, char id[5], cursor *body)
{
    while (list->left && !*list->at) /* padding, which not every writer adds */
        cursor_take(list, 1);
    if (list->left < 8 || !is_id(list->at))
        return false;
    memcpy(id, cursor_take(list, 4).at, 4);
    id[4] = 0;
    *body = cursor_take(list, cursor_number(list, 4));
    return true;
}

void form_put_id(buffer *b, const form_style *style, const char *id)
{
    for (int i = 0; style == &form_w64 && i < COUNT(w64_ids); i++) {
        if (!strcmp(id, w64_ids[i].id)) {
            buffer_put(b, w64_ids[i].guid, 16);
            return;
        }
    }
    buffer_put(b, id, 4);
    buffer_put(b, W64_SUFFIX, style->id_size - 4);
}

void form_put_header(buffer *b, const form_style *style, const char *id, uint64_t size)
{
    form_put_id(b, style, id);
    buffer_number(b, size + (style->counts_header ? (uint64_t)form_header_size(style) : 0), style->size_size);
}

size_t form_begin(buffer *b, const form_style *style, const char *id)
{
    form_put_header(b, style, id, 0);
    return b->size;
}

void form_end(buffer *b, const form_style *style, size_t body)
{
    const size_t size = b->size - body, counted = style->counts_header ? (size_t)form_header_size(style) : 0;
    buffer_set(b, body - style->size_size, size + counted, style->size_size);
    buffer_put(b, NULL, -size % style->alignment);
}

void form_put(buffer *b, const form_style *style, const char *id, const void *data, size_t size)
{
    const size_t body = form_begin(b, style, id);
    buffer_put(b, data, size);
    form_end(b, style, body);
}
