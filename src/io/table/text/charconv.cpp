#include "io/table/text/charconv.h"

#include <charconv>

bool charconv_read(const char *begin, const char *end, double *value)
{
    const std::from_chars_result result = std::from_chars(begin, end, *value);
    return result.ec == std::errc() && result.ptr == end;
}

char *charconv_write(char *to, double value)
{
    return std::to_chars(to, to + CHARCONV_SIZE, value).ptr;
}
