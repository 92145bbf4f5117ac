#include "io/audio/speakers.h"

/* A layout is spelt with a letter for each channel. The letters are in the order of the mask's bits: front left, right
 * and centre, LFE, back left and right, front left and right of centre, back centre, and side left and right. */
static const char letters[] = "LRCFlr<>bst";

#define BACKS 0x030
#define SIDES 0x600

enum { BY_DESCRIPTIONS = 0, BY_BITMAP = 1 }; /* the upper halves of two of Core Audio's layout tags */

static const char *const vorbis[] = { [3] = "LCR", "LRlr", "LCRlr", "LCRlrF", "LCRstbF", "LCRstlrF" };

static uint32_t bit_of(char letter)
{
    return 1U << (strchr(letters, letter) - letters);
}

void channel_order_apply(const channel_order *order, void *to, const void *from, int channels, size_t size,
                         int64_t frames)
{
    char frame[N_SPEAKERS * sizeof(double)];
    const size_t made = (size_t)order->count * size;
    for (size_t i = 0; order->count && i < (size_t)frames; i++) {
        memset(frame, 0, made);
        for (int c = 0; c < order->count; c++)
            if (order->from[c] != SILENT)
                memcpy(frame + (size_t)c * size,
                       (const char *)from + (i * (size_t)channels + (size_t)order->from[c]) * size, size);
        memcpy((char *)to + i * made, frame, made);
    }
}

bool speakers_are_special(uint32_t mask, int channels)
{
    return __builtin_popcount(mask) == channels && mask >> N_SPEAKERS == 0 && mask != 0x4 && mask != 0x3;
}

/* The place of a speaker among the channels of a mask. */
static int place_of(uint32_t bit, uint32_t mask)
{
    return __builtin_popcount(mask & (bit - 1));
}

static uint32_t sort_speakers(const uint32_t *bits, int channels, channel_order *order)
{
    uint32_t mask = 0;
    for (int c = 0; c < channels; c++)
        mask |= bits[c];
    *order = (channel_order){ 0 };
    if (__builtin_popcount(mask) != channels)
        return 0;
    for (int c = 0; c < channels; c++) {
        order->from[place_of(bits[c], mask)] = (int8_t)c;
        order->count = place_of(bits[c], mask) == c ? order->count : channels;
    }
    return mask;
}

static uint32_t sort_letters(const char *layout, int channels, channel_order *order)
{
    uint32_t bits[N_SPEAKERS] = { 0 };
    if (!layout || strlen(layout) != (size_t)channels)
        return 0;
    for (int c = 0; c < channels; c++)
        bits[c] = bit_of(layout[c]);
    return sort_speakers(bits, channels, order);
}

uint32_t speakers_of_vorbis(int channels, channel_order *order)
{
    return channels < COUNT(vorbis) ? sort_letters(vorbis[channels], channels, order) : 0;
}

uint32_t speakers_of_alac(int channels, channel_order *order)
{
    static const char *const alac[] = { [3] = "CLR", "CLRb", "CLRlr", "CLRlrF", "CLRlrbF", "C<>LRlrF" };
    return channels < COUNT(alac) ? sort_letters(alac[channels], channels, order) : 0;
}

uint32_t speakers_of_flac(int channels)
{
    static const uint32_t masks[] = { [3] = 0x7, 0x33, 0x607, 0x60F, 0x70F, 0x63F };
    return channels < COUNT(masks) ? masks[channels] : 0;
}

/* Core Audio's labels from 1 to 18 are the mask's bits. With "rear surround" speakers, "surround" are the sides. */
static uint32_t sort_descriptions(cursor c, int channels, channel_order *order)
{
    enum { SIZE = 20, LEFT_SURROUND = 5, RIGHT_SURROUND = 6, LEFT_SIDE = 10, REAR_LEFT = 33, REAR_RIGHT = 34 };
    uint32_t bits[N_SPEAKERS] = { 0 };
    bool rears = false;
    for (int i = 0; i < channels; i++)
        rears |= cursor_number_at(c, (size_t)i * SIZE, 4) == REAR_LEFT;
    for (int i = 0; i < channels; i++) {
        uint64_t label = cursor_number_at(c, (size_t)i * SIZE, 4);
        if (rears && (label == LEFT_SURROUND || label == RIGHT_SURROUND))
            label += LEFT_SIDE - LEFT_SURROUND;
        else if (label == REAR_LEFT || label == REAR_RIGHT)
            label -= REAR_LEFT - LEFT_SURROUND;
        bits[i] = label >= 1 && label <= N_SPEAKERS ? 1U << (label - 1) : 0;
    }
    return sort_speakers(bits, channels, order);
}

uint32_t speakers_of_core_audio(cursor layout, int channels, channel_order *order)
{
    enum { FIRST_TAG = 108 };
    /* clang-format off */
    static const char *const tags[] = {
        /* 108 */ "LRlr", "LRlrC", "LRlrCb", "LRlrCbst", NULL, "LRC", "CLR", "LRCb", "CLRb",
        /* 117 */ "LRCst", "LRstC", "LCRst", "CLRst", "LRCFst", "LRstCF", "LCRstF", "CLRstF",
        /* 125 */ "LRCFstb", "LRCFst<>", "C<>LRstF", "LRCFlrst", "LRstCF<>", NULL, "LRb", "LRst",
        /* 133 */ "LRF", "LRFb", "LRFst", "LRCF", "LRCFb", "LRstF", "LRstCb", "LRstClr",
        /* 141 */ "CLRstb", "CLRstbF", "CLRstlr", "CLRstlrb", NULL, NULL, NULL, "LRstC<>",
        /* 149 */ "CF", "LCR", "LCRb", "LCRF", "LRbF", "LCRbF",
    };
    /* clang-format on */
    const uint64_t tag = cursor_number(&layout, 4) >> 16, bitmap = cursor_number(&layout, 4);
    const uint64_t described = cursor_number(&layout, 4);
    if (channels > N_SPEAKERS)
        return 0;
    if (tag == BY_DESCRIPTIONS)
        return described == (uint64_t)channels ? sort_descriptions(layout, channels, order) : 0;
    if (tag == BY_BITMAP)
        return speakers_are_special((uint32_t)bitmap, channels) ? (uint32_t)bitmap : 0;
    return tag - FIRST_TAG < COUNT(tags) ? sort_letters(tags[tag - FIRST_TAG], channels, order) : 0;
}

void speakers_put_core_audio(buffer *b, uint32_t mask)
{
    buffer_number(b, BY_BITMAP << 16, 4);
    buffer_number(b, mask, 4);
    buffer_number(b, 0, 4);
}

/* Maps side speakers to back speakers, or the reverse, for a layout with only one surround pair. */
static uint32_t stand_in(uint32_t bit, uint32_t mask, uint32_t layout)
{
    if (bit & BACKS && !(mask & BACKS) && !(layout & SIDES))
        return bit << 5;
    return bit & SIDES && !(mask & SIDES) && !(layout & BACKS) ? bit >> 5 : bit;
}

bool speakers_to_vorbis(uint32_t mask, int channels, channel_order *order)
{
    channel_order unused;
    *order = (channel_order){ 0 };
    if (channels < 3 || channels >= COUNT(vorbis))
        return true;
    if (!speakers_are_special(mask, channels))
        mask = speakers_of_vorbis(channels, &unused);

    for (order->count = channels; order->count < COUNT(vorbis); order->count++) {
        const uint32_t layout = speakers_of_vorbis(order->count, &unused);
        int placed = 0;
        for (int c = 0; c < order->count; c++) {
            const uint32_t bit = stand_in(bit_of(vorbis[order->count][c]), mask, layout);
            order->from[c] = (int8_t)(mask & bit ? place_of(bit, mask) : SILENT);
            placed += (mask & bit) != 0;
        }
        if (placed == channels)
            return true;
    }
    return false;
}
