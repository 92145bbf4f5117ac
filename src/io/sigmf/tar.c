#include "io/sigmf/tar.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_SIZE (INT64_MAX / 4)

/* Places in a header. */
enum { MODE = 100, OWNER = 108, GROUP = 116, SIZE = 124, TIME = 136, CHECKSUM = 148, TYPE = 156, MAGIC = 257 };

/* Octal, or base 256 if the top bit is set; -1 if it is too large. */
static int64_t get_number(const uint8_t *field, int length)
{
    int64_t value = 0;
    if (*field & 0x80) {
        for (int i = 1; i < length && value >= 0; i++)
            value = value > MAX_SIZE >> 8 ? -1 : value << 8 | field[i];
        return value;
    }
    char text[16] = "";
    memcpy(text, field, (size_t)length);
    return strtoll(text, NULL, 8);
}

static int checksum(const uint8_t *block)
{
    int sum = 0;
    for (int i = 0; i < TAR_BLOCK; i++)
        sum += i >= CHECKSUM && i < TYPE ? ' ' : block[i];
    return sum;
}

static bool is_header(const uint8_t *block)
{
    return get_number(block + CHECKSUM, TYPE - CHECKSUM) == checksum(block);
}

/* Takes the name and size that a header of type 'L' (GNU) or 'x' (POSIX) holds for the next member. */
static gsig_status read_extension(const input *in, char type, int64_t begin, int64_t size, tar_member *next)
{
    char text[2 * PATH_MAX];
    size_t got;
    TRY(input_read_at(in, begin, text, (size_t)MIN(size, (int64_t)sizeof(text) - 1), &got));
    text[got] = 0;
    if (type == 'L')
        snprintf(next->name, sizeof(next->name), "%.*s", PATH_MAX - 1, text);

    /* Each record is "LENGTH KEY=VALUE\n". */
    for (char *rest = text, *record; type == 'x' && (record = strsep(&rest, "\n"));) {
        const char *key = record + strspn(record, "0123456789");
        if (!strncmp(key, " path=", 6))
            snprintf(next->name, sizeof(next->name), "%.*s", PATH_MAX - 1, key + 6);
        else if (!strncmp(key, " size=", 6))
            next->size = strtoll(key + 6, NULL, 10);
    }
    return GSIG_OK;
}

gsig_status tar_next(const input *in, tar_member *m)
{
    int64_t at = div_up(m->begin + m->size, TAR_BLOCK) * TAR_BLOCK;
    *m = (tar_member){ 0 };
    for (;;) {
        uint8_t block[TAR_BLOCK];
        size_t got;
        TRY(input_read_at(in, at, block, sizeof(block), &got));
        if (got < sizeof(block) || !block[0]) {
            m->name[0] = 0;
            return GSIG_OK;
        }
        const char type = (char)block[TYPE];
        const int64_t size = m->size ? m->size : get_number(block + SIZE, TIME - SIZE);
        if (!is_header(block) || size < 0 || size > MAX_SIZE)
            return FAIL(GSIG_ERROR_DATA, "%s: a damaged tar archive: the header of a member is wrong", in->name);
        at += TAR_BLOCK;
        if (!type || type == '0') {
            if (!m->name[0])
                memcpy(m->name, block, TAR_NAME_SIZE);
            m->begin = at;
            m->size = size;
            return GSIG_OK;
        }
        if (type == 'L' || type == 'x')
            TRY(read_extension(in, type, at, size, m));
        else
            *m = (tar_member){ 0 };
        at += div_up(size, TAR_BLOCK) * TAR_BLOCK;
    }
}

void tar_make_header(uint8_t block[TAR_BLOCK], const char *name, int64_t size)
{
    char *text = memset(block, 0, TAR_BLOCK);
    snprintf(text, TAR_NAME_SIZE, "%s", name);
    memcpy(text + MODE, "0000644", 8);
    memcpy(text + OWNER, "0000000", 8);
    memcpy(text + GROUP, "0000000", 8);
    memcpy(text + TIME, "00000000000", 12);
    memcpy(text + MAGIC, (char[]){ 'u', 's', 't', 'a', 'r', 0, '0', '0' }, 8);
    text[TYPE] = '0';

    const bool octal = size < INT64_C(1) << 33;
    for (int i = octal ? TIME - 2 : TIME - 1; i >= SIZE; i--, size >>= octal ? 3 : 8)
        block[i] = (uint8_t)(octal ? '0' + (size & 7) : size);
    block[SIZE] |= octal ? 0 : 0x80;
    snprintf(text + CHECKSUM, 8, "%06o", (unsigned)checksum(block) & 0777777);
    text[TYPE - 1] = ' ';
}
