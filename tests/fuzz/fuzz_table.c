/* The input is two bytes that choose the options, the list of columns, a NUL and the table. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const delimiters[8] = { NULL, ",", ";", "tab", "space", "|" };
    static const char *const decimals[4] = { NULL, ".", "," };
    static const char *const times[4] = { NULL, "none", "1", "2" };
    static const char *const units[4] = { NULL, "ns", "ms", "d" };
    if (size < 2)
        return 0;
    gsig_source_params params =
        GSIG_SOURCE_PARAMS(.path = "in.csv", .delimiter = delimiters[data[0] & 7],
                           .decimal = decimals[data[0] >> 3 & 3], .skip_rows = data[0] >> 5 & 3,
                           .time_column = times[data[1] & 3], .time_unit = units[data[1] >> 2 & 3],
                           .uneven = (gsig_uneven)((data[1] >> 4 & 3) % 3), .rate = data[1] & 64 ? 100 : GSIG_AUTO);
    data += 2;
    size -= 2;
    char *columns = take_text(&data, &size);
    params.columns = *columns ? columns : NULL;

    scratch_write(params.path, data, size);
    read_source(params);
    scratch_leave();
    free(columns);
    return 0;
}
