/* Reads ID3v2.2, 2.3 and 2.4. Each frame becomes a chunk, in the form that it would have in 2.4 with no flags. */
#include "io/audio/metadata/schemes.h"

#include <stdio.h>

#define HEADER_SIZE 10

enum { UNSYNCHRONISED = 0x80, EXTENDED = 0x40, HAS_FOOTER = 0x10 };
enum { LATIN1, UTF16, UTF16_BE, UTF8 };

const key_name id3_names[] = {
    { "TIT2", "title" },       { "TPE1", "artist" },   { "TALB", "album" },      { "TPE2", "album_artist" },
    { "TPE3", "performer" },   { "TCOM", "composer" }, { "TCON", "genre" },      { "TCOP", "copyright" },
    { "TENC", "encoded_by" },  { "TLAN", "language" }, { "TPOS", "disc" },       { "TPUB", "publisher" },
    { "TRCK", "track" },       { "TSSE", "encoder" },  { "TDRC", "date" },       { "TYER", "date" },
    { "TCMP", "compilation" }, { "TIT1", "grouping" }, { "TSOA", "album-sort" }, { "TSOP", "artist-sort" },
    { "TSOT", "title-sort" },  { "TBPM", "bpm" },      { "TSRC", "isrc" },       { "TEXT", "lyricist" },
    { "TIT3", "subtitle" },    { "COMM", "comment" },  { "USLT", "lyrics" },     { 0 },
};

/* Version 2.2's ids, for the frames whose bodies did not change. */
static const key_name old_ids[] = {
    { "TT1", "TIT1" }, { "TT2", "TIT2" }, { "TT3", "TIT3" }, { "TP1", "TPE1" }, { "TP2", "TPE2" }, { "TP3", "TPE3" },
    { "TAL", "TALB" }, { "TCM", "TCOM" }, { "TCO", "TCON" }, { "TCR", "TCOP" }, { "TLA", "TLAN" }, { "TPA", "TPOS" },
    { "TPB", "TPUB" }, { "TRK", "TRCK" }, { "TYE", "TYER" }, { "TCP", "TCMP" }, { "TBP", "TBPM" }, { "TEN", "TENC" },
    { "TDA", "TDAT" }, { "TXX", "TXXX" }, { "COM", "COMM" }, { "ULT", "USLT" }, { "PIC", "APIC" }, { 0 },
};

/* Reads ID3's synchsafe integer, which has seven bits per byte. */
static uint64_t take_syncsafe(cursor *c)
{
    const uint64_t n = cursor_number(c, 4);
    return (n & 0x7F) | (n >> 1 & 0x3F80) | (n >> 2 & 0x1FC000) | (n >> 3 & 0xFE00000);
}

/* Appends the bytes without the zero that was put after each 0xFF. */
static cursor resynchronise(buffer *b, cursor c)
{
    for (size_t i = 0; i < c.left; i++)
        if (!i || c.at[i] || c.at[i - 1] != 0xFF)
            buffer_put(b, c.at + i, 1);
    return (cursor){ buffer_cursor(b).at, b->size, true };
}

/* Reads a text, and appends it in UTF-8. */
static void take_text(buffer *b, cursor *c, uint64_t encoding)
{
    const bool wide = encoding == UTF16 || encoding == UTF16_BE;
    cursor text = cursor_text(c, wide ? 2 : 1);
    text.big_endian = encoding == UTF16_BE;
    if (wide)
        buffer_from_utf16(b, text);
    else if (encoding == UTF8)
        buffer_put(b, text.at, text.left);
    else if (encoding == LATIN1)
        buffer_from_latin1(b, text);
}

typedef struct frame {
    char id[5];
    cursor body;
    bool readable, unsynchronised;
} frame;

static bool take_frame(cursor *c, uint64_t version, frame *f)
{
    const size_t width = version == 2 ? 3 : 4;
    if (c->left < 2 * width || *c->at < 'A' || *c->at > 'Z')
        return false;
    *f = (frame){ .readable = true };
    memcpy(f->id, cursor_take(c, width).at, width);
    /* Some writers of 2.4 use plain sizes. */
    const bool syncsafe = version == 4 && !(cursor_number_at(*c, 0, 4) & 0x80808080);
    const uint64_t size = syncsafe ? take_syncsafe(c) : cursor_number(c, width);
    const uint64_t flags = version == 2 ? 0 : cursor_number(c, 2);
    f->body = cursor_take(c, size);
    if (version == 2) {
        const char *id = key_of_name(old_ids, f->id);
        f->readable = id;
        snprintf(f->id, sizeof(f->id), "%s", id ? id : "");
    } else if (version == 3) {
        f->readable = !(flags & 0xC0); /* compressed or encrypted */
        cursor_take(&f->body, flags & 0x20 ? 1 : 0);
    } else {
        f->readable = !(flags & 0x0C);
        f->unsynchronised = flags & 0x02;
        cursor_take(&f->body, (flags & 0x40 ? 1 : 0) + (flags & 0x01 ? 4 : 0));
    }
    return true;
}

static gsig_status collect_picture(reader *r, cursor c, uint64_t version)
{
    const uint64_t encoding = cursor_number(&c, 1);
    picture p = { .mime = version == 2 ? cursor_take(&c, 3) : cursor_text(&c, 1) };
    if (version == 2)
        p.mime = cursor_of(cursor_skip(&p.mime, "PNG", 3) ? "image/png" : "image/jpeg");
    p.type = (unsigned)cursor_number(&c, 1);
    buffer description = { 0 };
    take_text(&description, &c, encoding);
    p.description = buffer_cursor(&description);
    p.data = c;
    return buffer_close(&description, metadata_picture(r, p));
}

static gsig_status collect_chapter(reader *r, cursor c, uint64_t version)
{
    cursor_text(&c, 1);
    const double begin = (double)cursor_number(&c, 4) / 1000, end = (double)cursor_number(&c, 4) / 1000;
    cursor_take(&c, 8);
    buffer title = { 0 };
    for (frame f; !title.size && take_frame(&c, version, &f);)
        if (f.readable && !strcmp(f.id, "TIT2"))
            take_text(&title, &f.body, cursor_number(&f.body, 1));
    return buffer_close(&title, reader_annotate(r, begin, MAX(end - begin, 0), buffer_text(&title)));
}

static gsig_status collect_frame(reader *r, const char *id, cursor body, uint64_t version)
{
    if (!strcmp(id, "APIC"))
        return collect_picture(r, body, version);
    if (!strcmp(id, "CHAP"))
        return collect_chapter(r, body, version);
    const bool of_stream = strlen(id) < 4 || strstr("CTOC ASPI MLLT SEEK RVA2 RVAD RGAD", id);
    return of_stream ? GSIG_OK : metadata_attach(r, CHUNK_ID3, id, body);
}

static gsig_status collect_frames(reader *r, cursor c, uint64_t version, uint64_t flags)
{
    if (version > 2 && flags & EXTENDED) {
        const uint64_t size = version == 3 ? cursor_number(&c, 4) + 4 : take_syncsafe(&c);
        cursor_take(&c, size - 4);
    }
    for (frame f; take_frame(&c, version, &f);) {
        buffer plain = { 0 };
        if (f.unsynchronised || (version == 4 && flags & UNSYNCHRONISED))
            f.body = resynchronise(&plain, f.body);
        TRY(buffer_close(&plain, f.readable ? collect_frame(r, f.id, f.body, version) : GSIG_OK));
    }
    return GSIG_OK;
}

gsig_status id3_collect(reader *r, cursor tag)
{
    tag.big_endian = true;
    if (!cursor_skip(&tag, "ID3", 3))
        return GSIG_OK;
    const uint64_t version = cursor_number(&tag, 2) >> 8, flags = cursor_number(&tag, 1);
    cursor frames = cursor_take(&tag, take_syncsafe(&tag));
    buffer plain = { 0 };
    if (version < 4 && flags & UNSYNCHRONISED)
        frames = resynchronise(&plain, frames);
    return buffer_close(&plain, version >= 2 && version <= 4 ? collect_frames(r, frames, version, flags) : GSIG_OK);
}

gsig_status id3_find_end(input *in, int64_t *end)
{
    uint8_t header[HEADER_SIZE];
    *end = 0;
    TRY(input_peek(in, 0, header, sizeof(header)));
    if (memcmp(header, "ID3", 3) != 0)
        return GSIG_OK;
    const int64_t size = HEADER_SIZE + (int64_t)take_syncsafe(&(cursor){ header + 6, 4, true });
    if (size <= (input_is_pipe(in) ? MAX_PIPE_HEADER : in->size))
        *end = size + (header[5] & HAS_FOOTER ? HEADER_SIZE : 0);
    return GSIG_OK;
}

/* A genre may be one of ID3v1's numbers, bare or in brackets, perhaps with a better name after it. */
static cursor name_of_genre(const char *genre)
{
    static const char names[] =
        "Blues,Classic Rock,Country,Dance,Disco,Funk,Grunge,Hip-Hop,Jazz,Metal,New Age,Oldies,Other,Pop,R&B,Rap,"
        "Reggae,Rock,Techno,Industrial,Alternative,Ska,Death Metal,Pranks,Soundtrack,Euro-Techno,Ambient,Trip-Hop,"
        "Vocal,Jazz+Funk,Fusion,Trance,Classical,Instrumental,Acid,House,Game,Sound Clip,Gospel,Noise,AlternRock,Bass,"
        "Soul,Punk,Space,Meditative,Instrumental Pop,Instrumental Rock,Ethnic,Gothic,Darkwave,Techno-Industrial,"
        "Electronic,Pop-Folk,Eurodance,Dream,Southern Rock,Comedy,Cult,Gangsta,Top 40,Christian Rap,Pop/Funk,Jungle,"
        "Native American,Cabaret,New Wave,Psychedelic,Rave,Showtunes,Trailer,Lo-Fi,Tribal,Acid Punk,Acid Jazz,Polka,"
        "Retro,Musical,Rock & Roll,Hard Rock,";
    const bool bracketed = *genre == '(';
    const size_t digits = strspn(genre + bracketed, "0123456789");
    const char *rest = genre + bracketed + digits, *name = names;
    if (!digits || *rest != (bracketed ? ')' : 0))
        return cursor_of(genre);
    if (bracketed && rest[1])
        return cursor_of(rest + 1);
    for (unsigned long n = strtoul(genre + bracketed, NULL, 10); n && *name; n--)
        name = strchr(name, ',') + 1;
    return *name ? (cursor){ .at = (const uint8_t *)name, .left = strcspn(name, ",") } : cursor_of(genre);
}

/* Version 2.3 has the day and month, and the time, in frames of their own, each of four digits. */
static void complete_date(buffer *year, const reader *r)
{
    buffer rest = { 0 };
    for (int i = 0; i < 2 && rest.size == 4 * (size_t)i; i++) {
        const reader_chunk *found = metadata_find(r, CHUNK_ID3, i ? "TIME" : "TDAT");
        cursor c = found ? chunk_cursor(found) : cursor_of("");
        take_text(&rest, &c, cursor_number(&c, 1));
    }
    const char *digits = buffer_text(&rest);
    if (rest.size == 4 || rest.size == 8)
        buffer_print(year, "-%.2s-%.2s", digits + 2, digits);
    if (rest.size == 8)
        buffer_print(year, "T%.2s:%.2s", digits + 4, digits + 6);
    buffer_release(year, &rest);
}

bool id3_has_text(const char *id)
{
    return (*id == 'T' && strcmp(id, "TDAT") != 0 && strcmp(id, "TIME") != 0) || !strcmp(id, "COMM") ||
           !strcmp(id, "USLT");
}

gsig_status id3_interpret(reader *r, const reader_chunk *chunk)
{
    if (!id3_has_text(chunk->id))
        return GSIG_OK;
    const bool prose = *chunk->id != 'T';
    cursor c = chunk_cursor(chunk);
    const uint64_t encoding = cursor_number(&c, 1);
    cursor_take(&c, prose ? 3 : 0); /* the language */
    buffer described = { 0 };
    if (prose || !strcmp(chunk->id, "TXXX"))
        take_text(&described, &c, encoding);

    const char *key = strcmp(chunk->id, "TDEN") ? key_of_name(id3_names, chunk->id) : "creation_time";
    key = described.size && strcmp(chunk->id, "USLT") != 0 ? buffer_text(&described) : key ? key : chunk->id;
    gsig_status status = GSIG_OK;
    while (!status && c.left) {
        buffer value = { 0 };
        take_text(&value, &c, encoding);
        if (!strcmp(chunk->id, "TYER") && value.size == 4 && !c.left)
            complete_date(&value, r);
        const cursor text = strcmp(chunk->id, "TCON") ? buffer_cursor(&value) : name_of_genre(buffer_text(&value));
        status = buffer_close(&value, metadata_tag(r, key, text));
    }
    return buffer_close(&described, status);
}
