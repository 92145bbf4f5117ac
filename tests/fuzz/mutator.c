/* These formats spell their numbers, and changing bytes seldom makes one extreme. This swaps in whole numbers. */
#include "fuzz.h"

#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);

/* clang-format off */
static const char *const numbers[] = {
    "0", "1", "-1", "2", "0.5", "1e-9", "1e-30", "1e-300", "5e-324", "1e9", "1e15", "1e19", "1e30", "1e300", "1.7e308",
    "-1.7e308", "255", "4000", "3999.9999", "16384", "65536", "1048576", "99999999", "2147483647", "4294967296",
    "2305843009213693952", "9223372036854775807", "-9223372036854775808", "99999999999999999999",
};
/* clang-format on */

static bool is_in_number(uint8_t byte)
{
    return (byte >= '0' && byte <= '9') || byte == '.';
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    if (!size || rand_r(&seed) % 3)
        return LLVMFuzzerMutate(data, size, room);
    size_t begin = (size_t)rand_r(&seed) % size;
    while (begin < size && !is_in_number(data[begin]))
        begin++;
    size_t end = begin;
    while (end < size && is_in_number(data[end]))
        end++;
    while (begin && is_in_number(data[begin - 1]))
        begin--;

    const char *number = numbers[(size_t)rand_r(&seed) % (sizeof(numbers) / sizeof(*numbers))];
    const size_t length = strlen(number);
    while (end < size && end - begin < length && data[end] == ' ') /* a padded field keeps its width */
        end++;
    if (begin == end || size - (end - begin) + length > room)
        return LLVMFuzzerMutate(data, size, room);
    memmove(data + begin + length, data + end, size - end);
    for (size_t i = 0; i < length; i++)
        data[begin + i] = (uint8_t)number[i];
    return size - (end - begin) + length;
}
