#include "io/table/text/words.h"

#include <string.h>

#define LONGEST_NAME 128 /* the most bytes that match_name() reads */
#define LEAST_STEM   5   /* the fewest bytes in a word that is sought within compounds */

/* The micro sign and mu are among the bytes past ASCII. */
static bool is_word_char(char c)
{
    return is_letter(c) || (unsigned char)c >= 0x80;
}

span next_word(span *text)
{
    while (text->begin < text->end && !is_word_char(*text->begin))
        text->begin++;
    const char *begin = text->begin, *at = begin;
    while (at < text->end && is_word_char(*at) && !(at > begin + 1 && is_letter(*at) && *at < 'a' && at[-1] >= 'a'))
        at++;
    text->begin = at;
    return (span){ begin, at };
}

bool has_word(span text, const char *words)
{
    for (span word; span_size(word = next_word(&text));)
        if (span_is(word, words))
            return true;
    return false;
}

bool is_made_of(span name, const char *words, const char *qualifiers)
{
    unit_of_name(name, &name);
    bool found = false;
    for (span word; span_size(word = next_word(&name));) {
        if (!span_is(word, words) && !span_is(word, qualifiers))
            return false;
        found |= span_is(word, words);
    }
    return found;
}

/* Turns the capitals of Latin-1, Greek and Cyrillic to small letters, all of which take two bytes of UTF-8. */
static void fold_case(char *text, size_t size)
{
    for (unsigned char *at = (unsigned char *)text, *end = at + size; at + 1 < end; at++) {
        const unsigned code = (at[0] & 31U) << 6 | (at[1] & 63U);
        const bool capital = (code >= 0xC0 && code <= 0xDE && code != 0xD7) || (code >= 0x391 && code <= 0x3AB) ||
                             (code >= 0x410 && code <= 0x42F);
        if (at[0] >> 5 == 6 && capital) {
            at[0] = (unsigned char)(0xC0 | (code + 32) >> 6);
            at[1] = (unsigned char)(0x80 | ((code + 32) & 63));
        }
    }
}

static name_match match_word(span word, const char *words)
{
    if (span_is(word, words))
        return MATCH_WHOLE;
    name_match best = MATCH_NONE;
    for (size_t size = LEAST_STEM; size + 2 < span_size(word); size++) {
        if (span_is((span){ word.end - size, word.end }, words))
            return MATCH_HEAD;
        if (span_is((span){ word.begin, word.begin + size }, words))
            best = MATCH_WITHIN;
    }
    return best;
}

name_match match_name(span name, const char *words, const char *qualifiers)
{
    char folded[LONGEST_NAME];
    unit_of_name(name, &name);
    const size_t size = MIN(span_size(name), sizeof(folded));
    fold_case(memcpy(folded, name.begin, size), size);

    name_match match = MATCH_NONE;
    bool others = false;
    for (span word, rest = { folded, folded + size }; span_size(word = next_word(&rest));) {
        const name_match own = match_word(word, words);
        if (!own && span_is(word, qualifiers))
            continue;
        others |= own != MATCH_WHOLE;
        match = own ? own : MIN(match, MATCH_WITHIN);
    }
    return others ? MIN(match, MATCH_HEAD) : match;
}

span unbracket(span text)
{
    text = span_trim(text);
    if (span_size(text) >= 2 && is_among(*text.begin, "([") && is_among(text.end[-1], ")]"))
        return span_trim((span){ text.begin + 1, text.end - 1 });
    return text;
}

span unit_of_name(span name, span *rest)
{
    *rest = name = span_trim(name);
    const char *open = NULL;
    if (span_size(name) && is_among(name.end[-1], ")]"))
        open = memrchr(name.begin, name.end[-1] == ')' ? '(' : '[', span_size(name));
    if (!open)
        return (span){ name.end, name.end };
    *rest = span_trim((span){ name.begin, open });
    return unbracket((span){ open, name.end });
}

double seconds_in(span unit)
{
    static const struct {
        const char *words;
        double seconds;
    } units[] = {
        { "s|sec|secs|second|seconds|sekunden|secondes|segundos|sek|с|сек|秒", 1 },
        { "ms|msec|msecs|millis|millisec|millisecs|millisecond|milliseconds|millisekunden|millisecondes|milisegundos|"
          "мс|毫秒|ミリ秒",
          1e-3 },
        { "us|\xC2\xB5s|\xCE\xBCs|\xB5s|usec|usecs|micros|microsec|microsecond|microseconds|мкс|微秒", 1e-6 },
        { "ns|nsec|nanos|nanosec|nanosecond|nanoseconds", 1e-9 },
        { "ps|picoseconds", 1e-12 },
        { "min|mins|minute|minutes|minuten|minutos|мин|分", 60 },
        { "h|hr|hrs|hour|hours|stunden|heures|horas|ч|小时", 3600 },
        { "d|day|days", 86400 },
    };
    for (int i = 0; i < COUNT(units); i++)
        if (span_is(unit, units[i].words))
            return units[i].seconds;
    return 0;
}

double hertz_in(span unit)
{
    static const char *const plain = "hz|hertz|sps|s/s|sa/s|1/s|samples/s|samples/sec|samples/second|scans/s|fps";
    if (span_is(unit, plain))
        return 1;
    if (!span_size(unit) || !span_is((span){ unit.begin + 1, unit.end }, plain))
        return 0;
    const char prefix = *unit.begin;
    return is_among(prefix, "kK") ? 1e3 : prefix == 'M' ? 1e6 : prefix == 'G' ? 1e9 : prefix == 'm' ? 1e-3 : 0;
}

bool is_unit(span text)
{
    static const char *const bases = "v|a|w|g|n|t|c|k|f|m|s|l|j|pa|bar|ohm|hz|nm|gauss";
    static const char *const others = "volt|volts|amp|amps|ampere|watt|newton|newtons|deg|degc|degf|deg c|deg f|degree|"
                                      "degrees|rad|dps|rpm|bpm|db|dbm|psi|mmhg|lux|ppm|count|counts|lsb|adc|a.u.|au|"
                                      "sequence|samples|strain|celsius|kelvin|ts|rn|yr|mo|dy|mn|degt|-";
    if (span_size(unbracket(text)) < span_size(span_trim(text)))
        return true;
    if (memmem(text.begin, span_size(text), "hh:mm", 5))
        return true;
    if (!span_size(text) || span_size(text) > 16)
        return false;
    if (span_size(text) == 1 && is_among(*text.begin, "acfjknltw")) /* as units, these are capitals */
        return false;
    const bool micro = span_starts(text, "\xC2\xB5") || span_starts(text, "\xCE\xBC");
    const size_t prefix = micro ? 2 : is_among(*text.begin, "pnumchkMG\xB5");
    return seconds_in(text) || span_is(text, others) || span_is(text, bases) ||
           span_is((span){ text.begin + prefix, text.end }, bases) || is_among(*text.begin, "%\xB0") ||
           span_starts(text, "\xC2\xB0") || (span_size(text) <= 10 && memchr(text.begin, '/', span_size(text)));
}

double unix_unit(double value)
{
    static const double units[] = { 1, 1e-3, 1e-6, 1e-9 };
    for (int i = 0; i < COUNT(units); i++)
        if (value * units[i] > 6e8 && value * units[i] < 4.1e9)
            return units[i];
    return 0;
}
