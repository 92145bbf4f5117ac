/* Refuses, by name, the formats that are not supported but that a reader could mistake for its own: libsndfile reads
 * any MAT file as audio, a WFDB header looks like a table, and FFmpeg finds frames in the middle of anything. */
#include "io/formats.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

#define HEAD_SIZE 128

static const char *name_by_signature(const uint8_t head[HEAD_SIZE])
{
#define SIGNATURE(bytes, name)                                                                                         \
    {                                                                                                                  \
        bytes, sizeof(bytes) - 1, name                                                                                 \
    }
    static const struct {
        const char *bytes;
        size_t size;
        const char *name;
    } signatures[] = {
        SIGNATURE("\x89HDF\r\n", "HDF5"),
        SIGNATURE("CDF\x01", "netCDF"),
        SIGNATURE("CDF\x02", "netCDF"),
        SIGNATURE("TDSm", "TDMS"),
        SIGNATURE("PAR1\x15", "Parquet"),
        SIGNATURE("ARROW1\0", "Arrow"),
        SIGNATURE("SQLite format 3\0", "SQLite"),
        SIGNATURE("SIMPLE  =", "FITS"),
        SIGNATURE("%PDF-", "PDF"),
        SIGNATURE("\xD0\xCF\x11\xE0\xA1\xB1", "Microsoft Office"),
        SIGNATURE("#ROSBAG V", "ROS bag"),
        SIGNATURE("\x89MCAP", "MCAP"),
    };
#undef SIGNATURE
    for (int i = 0; i < COUNT(signatures); i++)
        if (!memcmp(head, signatures[i].bytes, signatures[i].size))
            return signatures[i].name;
    return NULL;
}

/* A MAT file of version 4 has no signature. A matrix starts with its type, rows, columns, whether it is complex, and
 * its name. */
static bool is_mat4(const uint8_t head[HEAD_SIZE], bool big_endian)
{
    uint32_t fields[5];
    memcpy(fields, head, sizeof(fields));
    for (int i = 0; big_endian && i < COUNT(fields); i++)
        fields[i] = __builtin_bswap32(fields[i]);
    const uint32_t type = fields[0] - (big_endian ? 1000 : 0), name_size = fields[4];
    const char *name = (const char *)head + sizeof(fields);
    return type <= 52 && type % 10 <= 2 && fields[3] <= 1 && name_size <= 64 && isalpha((unsigned char)*name) &&
           strnlen(name, 64) + 1 == name_size;
}

static bool is_mat(const uint8_t head[HEAD_SIZE])
{
    const bool marked = !memcmp(head + 126, "IM", 2) || !memcmp(head + 126, "MI", 2); /* the byte order mark */
    return (marked && !memcmp(head, "MATLAB ", 7)) || is_mat4(head, false) || is_mat4(head, true);
}

/* A WFDB record is NAME.hea, with its samples in NAME.dat. Unlike a table named NAME.dat, that file is binary. */
static bool is_wfdb(const input *in, const uint8_t head[HEAD_SIZE])
{
    const char *extension = in->standard ? NULL : extension_of(in->name);
    if (!extension || strcasecmp(extension, "dat") != 0)
        return extension && !strcasecmp(extension, "hea");
    bool binary = false;
    for (int i = 0; i < MIN(in->size, HEAD_SIZE); i++)
        binary |= head[i] < '\t' || head[i] > '~';
    char header[PATH_MAX];
    snprintf(header, sizeof(header), "%.*shea", (int)(extension - in->name), in->name);
    return binary && !access(header, F_OK);
}

/* NULL if the input has none of these formats. */
static const char *name_of(const input *in, const uint8_t head[HEAD_SIZE])
{
    return is_mat(head) ? "MATLAB's MAT" : is_wfdb(in, head) ? "WFDB" : name_by_signature(head);
}

probe_score foreign_probe(probe_data *p)
{
    return name_of(p->input, p->head) ? PROBE_FOREIGN : PROBE_NO;
}

static gsig_status foreign_open(reader *r)
{
    uint8_t head[HEAD_SIZE];
    TRY(input_peek(&r->input, 0, head, sizeof(head)));
    const char *name = name_of(&r->input, head);
    if (!name)
        return fail_changed(r->input.name);
    return FAIL(GSIG_ERROR_UNSUPPORTED, "%s: gpusig does not read %s files; save the samples as .npy, .csv or .wav",
                r->input.name, name);
}

const reader_class reader_foreign = { .name = "gpusig", .state_size = 1, .open = foreign_open };
