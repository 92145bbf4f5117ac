#include "io/recording/roles.h"

#include "io/table/text/words.h"

#include <stdio.h>

#define BUSY_CHANGES 64 /* changes beyond one per BUSY_RUN samples that make a channel busy */
#define BUSY_RUN     8
#define RARE_RUN     20 /* the fewest samples per burst of codes */
#define NOISE_COUNTS 4  /* how far a quiet converter strays from its level */

#define MOST_STATE 32 /* the highest code of a state that only its values show */

#define EVENT_WORDS                                                                                                                     \
    "event|events|evt|marker|markers|mark|trigger|triggers|trig|trg|ttl|din|stim|sti|stimulus|status|annotation|"                       \
    "annotations|flag|flags|button|ereignis|markierung|auslöser|reiz|marqueur|événement|evenement|déclencheur|"                     \
    "marcador|evento|disparo|gatilho|marcatore|gebeurtenis|markering|markör|händelse|hendelse|tapahtuma|znacznik|"                    \
    "zdarzenie|událost|značka|esemény|olay|tetik|işaret|İşaret|маркер|метка|событие|триггер|подія|" \
    "标记|事件|触发|標記|觸發|マーカー|イベント|トリガー|마커|이벤트|트리거"
#define LABEL_WORDS                                                                                                    \
    "id|subject|subj|participant|patient|trial|session|label|class|condition|stage|state|mode|group|block|run|"        \
    "code|proband|teilnehmer|versuch|bedingung|stadium|sujet|essai|paciente|sujeto|ensayo|paziente|soggetto|"          \
    "proefpersoon|пациент|被试|患者|被験者"
#define STATE_WORDS   "phase|activity|task|target" /* these name measurements just as often */
#define COUNTER_WORDS "counter|cnt|seq|nseq|sequence|record|packet|pkt|frame|timestamp|zähler|compteur|contador"
#define MEASURE_WORDS                                                                                                  \
    "adc|eeg|ecg|ekg|emg|eog|temp|temperature|count|counts|cps|cpm|photons|steps|rain|rainfall|precipitation"
#define QUALIFIERS "channel|ch|chan|kanal|canal|value|code|id|type|number|num|no|nr|index|idx|in|input|digital|raw"

const role_verdict role_asked = { .reason = "`columns` names it" };

const char *gsig_role_name(gsig_role role)
{
    static const char *const names[] = { "signal", "event", "clock", "label" };
    return (unsigned)role <= GSIG_ROLE_LABEL ? names[role] : NULL;
}

channel_title channel_title_of(const gsig_channel_info *info, int index)
{
    channel_title title;
    if (*info->name)
        snprintf(title.text, sizeof(title.text), "'%.64s'", info->name);
    else
        snprintf(title.text, sizeof(title.text), "channel %d", index + 1);
    return title;
}

static int find_level(value_profile *p, double value)
{
    for (int i = 0; i < p->n_levels; i++)
        if (same_value(p->levels[i].value, value))
            return i;
    if (p->n_levels == PROFILE_LEVELS)
        return PROFILE_LEVELS;
    p->levels[p->n_levels].value = value;
    return p->n_levels++;
}

/* Counts the levels that are not NaN, up to PROFILE_LEVELS. */
static int count_levels(const value_profile *p)
{
    int count = 0;
    for (int i = 0; i < p->n_levels; i++)
        count += !isnan(p->levels[i].value);
    return count;
}

/* Whether `value` is the last value of a counter of 8 bits or more. */
static bool is_counter_top(double value)
{
    return value >= 255 && frexp(value + 1, &(int){ 0 }) == 0.5;
}

/* Whether `value` continues a counter. A counter skips where packets were lost. */
static bool counts_on(value_profile *p, double value)
{
    p->skips += value > p->last + 1;
    return p->run == 1 && p->skips <= 2 + p->samples / RARE_RUN &&
           (value >= p->last + 1 || (!value && is_counter_top(p->last)));
}

static void start_run(value_profile *p, double value)
{
    const bool smooth = p->samples && (p->run == 1 || fabs(value - p->last) == 1);
    const int level = find_level(p, value);
    if (p->level < PROFILE_LEVELS)
        p->levels[p->level].smooth += smooth;
    if (level < PROFILE_LEVELS) {
        p->levels[level].smooth += smooth;
        p->levels[level].runs++;
    }
    p->least = p->samples ? fmin(p->least, value) : value;
    p->most = p->samples ? fmax(p->most, value) : value;
    if (p->changes && (!p->shortest || p->run < p->shortest))
        p->shortest = p->run;
    p->falls += p->samples && value < p->last;
    p->changes += p->samples > 0;
    p->smooth += smooth;
    p->fractional |= value != floor(value) && !isnan(value);
    p->counts = !p->samples || (p->counts && counts_on(p, value));
    p->busy = !p->counts && p->changes > BUSY_CHANGES + p->samples / BUSY_RUN && count_levels(p) > 2;
    p->level = level;
    p->last = value;
    p->run = 0;
}

bool profile_add(value_profile *p, double value)
{
    if (p->busy)
        return false;
    if (!p->samples || !same_value(value, p->last))
        start_run(p, value);
    if (p->level < PROFILE_LEVELS)
        p->levels[p->level].samples++;
    p->samples++;
    p->run++;
    return !p->busy;
}

static const struct profile_level *commonest(const value_profile *p)
{
    const struct profile_level *best = p->levels;
    for (int i = 1; i < p->n_levels; i++)
        best = p->levels[i].samples > best->samples ? &p->levels[i] : best;
    return best;
}

/* The level between events. It is 0 if the channel spends much time there, though a held code may be commoner. */
static const struct profile_level *resting_level(const value_profile *p)
{
    const struct profile_level *best = commonest(p);
    for (int i = 0; i < p->n_levels; i++)
        if (p->levels[i].value == 0 && 4 * p->levels[i].samples >= best->samples)
            return &p->levels[i];
    return best;
}

/* The last bits of a converter flicker around an offset, or to both sides of zero. Codes start from zero. */
static bool is_converter_noise(const value_profile *p, double rest)
{
    if (p->fractional || isnan(rest))
        return false;
    const bool near = p->most - rest <= NOISE_COUNTS && rest - p->least <= NOISE_COUNTS;
    return (p->least < rest && p->most > rest && (near || rest != 0)) || (near && fabs(rest) > NOISE_COUNTS);
}

static bool has_two_levels(const value_profile *p)
{
    if (count_levels(p) != 2)
        return false;
    const bool flickers = p->shortest == 1 && p->changes * RARE_RUN > p->samples;
    if (flickers && p->most - p->least < 0.05 * fabs(p->most)) /* the last bit of a converter, scaled */
        return false;
    const bool adjacent = !p->fractional && p->most - p->least == 1;
    const bool small = p->least >= 0 && p->most <= NOISE_COUNTS;
    return !adjacent || p->least == 0 || (small && p->changes * RARE_RUN <= p->samples);
}

static bool has_rare_codes(const value_profile *p)
{
    const struct profile_level *rest = commonest(p);
    const int64_t bursts = MAX(rest->runs - 1, 1);
    return !p->busy && !p->fractional && p->changes && 2 * rest->samples >= p->samples &&
           bursts * RARE_RUN <= p->samples && p->smooth - rest->smooth <= bursts + 1 &&
           !is_converter_noise(p, rest->value);
}

/* Whether the channel has codes that last longer than the zeros between them. */
static bool has_held_codes(const value_profile *p)
{
    const struct profile_level *rest = resting_level(p);
    return !p->busy && !p->fractional && !rest->value && !p->least && rest->runs > 2 && p->shortest >= BUSY_RUN &&
           p->changes <= 2 * rest->runs && 2 * p->smooth < p->changes + rest->runs;
}

/* Whether the channel has small codes that each last long, in an order that no waveform has, such as the stages of
 * sleep. */
static bool has_states(const value_profile *p)
{
    return !p->busy && !p->fractional && (p->least == 0 || p->least == 1) && p->most <= MOST_STATE &&
           p->shortest >= RARE_RUN && p->changes * 5 * RARE_RUN <= p->samples && 4 * p->smooth <= 3 * p->changes;
}

/* Whether a unit rules out a trigger channel. Recorders give trigger channels a unit of voltage, or none. */
static bool measures_a_quantity(const char *unit)
{
    const size_t length = strlen(unit);
    return is_unit(span_of(unit)) && length && unit[length - 1] != 'V' && !span_is(span_of(unit), "-|a.u.|au");
}

static bool is_calm(const value_profile *p)
{
    return !p->busy && !(p->counts && p->changes > BUSY_CHANGES);
}

/* Steps of one, up and down and away from zero, mean a slow signal, not codes. */
static bool has_few_codes(const value_profile *p)
{
    const bool wanders = p->smooth == p->changes && p->falls && fabs(p->least) > 1;
    return is_calm(p) && p->n_levels < PROFILE_LEVELS && p->samples >= 4 * (int64_t)p->n_levels && !wanders;
}

/* A word within a longer name counts only if the values agree: "Marker X" of motion capture is a position. */
static bool is_named_event(span name, const char *unit, const value_profile *p)
{
    const name_match match = match_name(name, EVENT_WORDS, QUALIFIERS);
    if (!match || !p)
        return match == MATCH_WHOLE;
    const struct profile_level *rest = commonest(p);
    const bool measured = measures_a_quantity(unit), codes = !p->fractional && !measured;
    if (match == MATCH_WHOLE)
        return !(measured && p->busy && p->fractional) || isnan(rest->value);
    const bool rests = !rest->value && !p->least && 2 * rest->samples >= p->samples;
    return isnan(rest->value) || has_few_codes(p) || (codes && (rests || (match == MATCH_HEAD && is_calm(p))));
}

/* "Sleep stage" is a label, and "Stage position" is not. */
static bool is_named_label(span name, const value_profile *p)
{
    const name_match match = match_name(name, LABEL_WORDS, QUALIFIERS);
    if (match == MATCH_WHOLE || (match && is_calm(p) && (match == MATCH_HEAD || !p->falls)))
        return true;
    return (match || match_name(name, STATE_WORDS, QUALIFIERS) >= MATCH_HEAD) && has_few_codes(p) && p->least >= -1 &&
           (match || p->shortest >= RARE_RUN);
}

static role_verdict judge_name(span name, const char *unit, const value_profile *p)
{
    if (is_named_event(name, unit, p)) {
        if (p && p->busy && p->fractional && !isnan(commonest(p)->value))
            return (role_verdict){ GSIG_ROLE_LABEL, "it is named as a marker, and its level varies freely",
                                   .guessed = true, .analog = true };
        return (role_verdict){ GSIG_ROLE_EVENT, "it is named as an event or marker", false,
                               .rest = p ? resting_level(p)->value : 0 };
    }
    const bool codes = p && !p->fractional && !measures_a_quantity(unit);
    if (codes && 4 * p->falls <= p->changes + 4 &&
        match_name(name, COUNTER_WORDS, "sample|number|no|nr") == MATCH_WHOLE)
        return (role_verdict){ GSIG_ROLE_CLOCK, "it is named as a counter", false, .rest = 0 };
    if (!codes || !is_named_label(name, p))
        return (role_verdict){ .reason = "its name is not that of an event or a label" };
    if (has_rare_codes(p) && p->shortest && p->shortest < RARE_RUN) /* a lower rate would drop a label's brief codes */
        return (role_verdict){ GSIG_ROLE_EVENT, "it is named as a label, and has brief codes", false,
                               .rest = commonest(p)->value };
    return (role_verdict){ GSIG_ROLE_LABEL, "it is named as a label", false, .rest = 0 };
}

role_verdict role_judge_unnamed(const value_profile *p)
{
    if (has_rare_codes(p))
        return (role_verdict){ GSIG_ROLE_EVENT, "it rests at one value, with occasional integer codes", true,
                               .rest = commonest(p)->value };
    if (has_held_codes(p))
        return (role_verdict){ GSIG_ROLE_EVENT, "it has integer codes with zeros between them", true, .rest = 0 };
    return (role_verdict){ .reason = "its values vary like a measurement" };
}

role_verdict role_judge(const char *name, const char *unit, const value_profile *p)
{
    const role_verdict named = judge_name(span_of(name), unit, p);
    if (named.role != GSIG_ROLE_SIGNAL || !p)
        return named;
    if (count_levels(p) == 1 && p->samples >= BUSY_RUN && !isnan(commonest(p)->value))
        return (role_verdict){ GSIG_ROLE_LABEL, "it is constant", true, .rest = 0 };
    if (p->counts && p->changes > BUSY_CHANGES && !p->fractional && !measures_a_quantity(unit))
        return (role_verdict){ GSIG_ROLE_CLOCK, "it counts the rows", true, .rest = 0 };
    if (!p->busy && match_name(span_of(name), MEASURE_WORDS, "channel|ch|value|raw") == MATCH_WHOLE)
        return (role_verdict){ .reason = "its name is that of a measurement" };
    if (has_two_levels(p) && p->samples >= RARE_RUN)
        return (role_verdict){ GSIG_ROLE_EVENT, "it has only two levels", true, .rest = resting_level(p)->value };
    if (measures_a_quantity(unit))
        return (role_verdict){ .reason = "its unit is that of a measurement" };
    const role_verdict unnamed = role_judge_unnamed(p);
    if (unnamed.role == GSIG_ROLE_SIGNAL && !*unit && has_states(p))
        return (role_verdict){ GSIG_ROLE_LABEL, "it holds each of a few small integers for a long time", true,
                               .rest = 0 };
    return unnamed;
}

void role_promote(role_verdict *verdict, int round)
{
    if (verdict->guessed && (round || verdict->role != GSIG_ROLE_LABEL))
        *verdict = (role_verdict){ .reason = "no other channel is a signal" };
}
