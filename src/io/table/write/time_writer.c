#include "io/table/write/time_writer.h"

#include "io/table/text/number.h"

#include <math.h>

#define MAX_PLACES  24
#define MAX_COUNT   9e18
#define MAX_PERIOD  1e17 /* so that a count and a period can be added without overflow */
#define STEP_DIGITS 6    /* digits for a step that no decimal fraction equals */

static int places_of_step(double step)
{
    if (!(step > 0 && isfinite(step)))
        return 0;
    const int most = MAX(STEP_DIGITS - 1 - (int)floor(log10(step)), 0);
    for (int places = 0; places < most + 3; places++) {
        const long double scaled = step * power_of_ten(places);
        if (fabsl(scaled - roundl(scaled)) <= 1e-12 * scaled)
            return places;
    }
    return most;
}

/* The decimals to keep: the most that any value had if that is at most 9, else the first value's. More are the noise of
 * printing a double. */
static int places_kept(const time_reader *like)
{
    return MAX(-(like->finest >= -9 ? like->finest : like->first_exponent), 0);
}

static void start_datetimes(time_writer *tw, const time_reader *like, double step)
{
    tw->datetimes = true;
    tw->style = like->style;
    tw->style.places = tw->places;
    const datetime *model = &like->style.model;
    tw->style.needs_seconds = fmod(step, !model->has_clock                         ? DAY
                                         : datetime_has_field(model, FIELD_MINUTE) ? 60
                                                                                   : 3600) != 0;
    tw->style.wraps = like->period > 0;
    tw->midnight = datetime_days(&like->style.model, like->style.order) * DAY;
}

static void start_split(time_writer *tw, const time_reader *like)
{
    tw->split = like->split;
    tw->part = like->part;
    if (!like->datetimes && like->period && tw->places <= 9)
        tw->period = (int64_t)(like->period * power_of_ten(tw->places));
}

void time_writer_start(time_writer *tw, const time_reader *like, double step, int64_t count, char mark)
{
    const time_reader none = { 0 };
    like = like ? like : &none;
    const long double size = fabsl(like->first) + fabs(step) * (double)(count + 1);
    const int kept = like->whole_days && !like->datetimes ? 12 : places_kept(like);
    int places = MIN(MAX(places_of_step(fabs(step)), kept), like->datetimes || like->split.count ? 9 : MAX_PLACES);
    while (places >= 0 && !(size * power_of_ten(places) <= MAX_COUNT))
        places--;
    *tw = (time_writer){ .places = places, .mark = mark, .plain_first = (double)like->first, .plain_step = step };
    if (places < 0)
        return;
    tw->first = llroundl(like->first * power_of_ten(places));
    tw->step = step * power_of_ten(places);
    if (like->counts && !places && fabs(like->period) < MAX_PERIOD && like->first - like->least < MAX_PERIOD) {
        tw->period = (int64_t)like->period;
        tw->least = (int64_t)like->least;
    }
    if (like->datetimes && !like->part)
        start_datetimes(tw, like, step);
    if (like->split.count)
        start_split(tw, like);
    tw->whole_days = like->whole_days;
    /* Another column has everything finer than this date or time's own fields. */
    if (like->split.count || like->whole_days) {
        tw->style.places = 0;
        tw->style.needs_seconds = false;
    }
}

char *time_writer_write(const time_writer *tw, int64_t index, char *to)
{
    if (tw->places < 0)
        return number_write(to, tw->plain_first + (double)index * tw->plain_step, tw->mark);
    int64_t count = tw->first + llrintl(index * tw->step);
    if (tw->period)
        count = (count - tw->least) % tw->period + tw->least;
    if (tw->split.count && !tw->datetimes)
        return split_time_write(to, &tw->split, tw->part, count * power_of_ten(9 - tw->places), tw->mark);
    if (!tw->datetimes && tw->whole_days) /* rounding may leave midnight a count short */
        return number_write_fixed(to, (int64_t)floorl((count + 1) / power_of_ten(tw->places)), 0, tw->mark);
    if (!tw->datetimes)
        return number_write_fixed(to, count, tw->places, tw->mark);
    const int64_t second = (int64_t)powers_of_ten[tw->places];
    const int64_t whole = count / second - (count % second < 0);
    return datetime_write(to, &tw->style, tw->midnight + whole, count - whole * second);
}
