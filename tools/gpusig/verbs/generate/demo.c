/* The demo signal: ten seconds, repeated, that make an interesting spectrogram. On the left, a tune with vibrato under
 * a rising sweep. On the right, bells, two sweeps that cross, a warble, and the clicks of a bouncing ball. Under both,
 * faint pink noise. */
#include "cli.h"
#include "verbs/generate/synth.h"

#include <math.h>

#define PERIOD    10.0 /* seconds */
#define TOP       0.47 /* of the rate: partials fade out toward this frequency, so that none aliases */
#define HARMONICS 36

static double sine(double cycles)
{
    return sin(2 * M_PI * cycles);
}

static double decibels(double db)
{
    return exp(db * (M_LN10 / 20));
}

/* Rises from 0 to 1 as x does, so smoothly that an edge leaves no streak across the spectrum. */
static double ease(double x)
{
    return x <= 0 ? 0 : x >= 1 ? 1 : x - sine(x) / (2 * M_PI);
}

static double gate(double t, double length, double rise, double fall)
{
    return ease(t / rise) * ease((length - t) / fall);
}

static double below_top(double freq, double rate)
{
    return ease((TOP - freq / rate) / 0.02);
}

/* Higher harmonics start weaker and die sooner. The vibrato sets in as the note is held. */
static double note(double t, double length, double freq, double rate)
{
    const double vibrato = 0.016 / (2 * M_PI * 5.5) * ease(t / 0.5) * sine(5.5 * t);
    const double cycles = freq * (t + vibrato), twice_cos = 2 * sine(cycles + 0.25), fall = decibels(-2.1 - 1.5 * t);
    double sum = 0, previous = 0, harmonic = sine(cycles), weight = 1;
    for (int h = 1; h <= HARMONICS && h * freq < TOP * rate; h++) {
        sum += harmonic * weight * (h % 2 ? 1 : 0.5) * below_top(h * freq, rate);
        const double next = twice_cos * harmonic - previous;
        previous = harmonic;
        harmonic = next;
        weight *= fall;
    }
    return sum * gate(t, length, 0.04, 0.12) * decibels(-5 * t);
}

static double tune(double t, double rate)
{
    static const struct {
        double length;
        int semitones; /* from A at 440 Hz */
    } notes[] = { { 0.9, 0 },  { 0.45, 3 }, { 0.45, 7 }, { 1.35, 12 }, { 0.45, 10 }, { 0.45, 7 },
                  { 1.35, 8 }, { 0.45, 5 }, { 0.45, 8 }, { 0.9, 7 },   { 0.45, 2 },  { 1.8, 0 } };
    t -= 0.3;
    for (int i = 0; i < COUNT(notes) && t > 0; i++) {
        if (t < notes[i].length)
            return note(t, notes[i].length, 440 * exp2(notes[i].semitones / 12.0), rate);
        t -= notes[i].length;
    }
    return 0;
}

/* The partials of a free bar lie near the squares of the odd numbers; here each has a twin, to beat with. */
static double bell(double t, double freq, double rate)
{
    double sum = 0;
    for (int k = 0; k < 7 && t > 0; k++) {
        const double partial = freq * (2 * k + 3) * (2 * k + 3) / 9, level = -4 * k - (22 + 7 * k) * t;
        if (level < -140)
            break;
        sum += (sine(partial * t) + 0.4 * sine((partial + 2 + k) * t)) * decibels(level) * below_top(partial, rate);
    }
    return sum * ease(t / 0.006);
}

static double sweep(double t, double from, double to, double rate)
{
    const double slope = (to - from) / PERIOD;
    return sine((from + slope / 2 * t) * t) * below_top(from + slope * t, rate);
}

static double log_sweep(double t, double from, double to, double rate)
{
    const double growth = log(to / from) / PERIOD;
    return sine(from * expm1(growth * t) / growth) * below_top(from * exp(growth * t), rate);
}

/* A tone whose vibrato swells and shrinks. */
static double warble(double t, double centre, double depth, double rate)
{
    const double wobble = 1.2, swell = sine(t / PERIOD / 2);
    return sine(centre * t + depth / (2 * M_PI * wobble) * swell * swell * sine(wobble * t)) *
           below_top(centre + depth, rate);
}

/* Each bounce is lower, and sooner, than the last. */
static double bounces(double t, double rate)
{
    double at = 6.2, gap = 0.8, height = 1;
    for (int i = 0; i < 9; i++) {
        if (round(t * rate) == floor(at * rate))
            return height;
        at += gap;
        gap *= 0.78;
        height *= 0.72;
    }
    return 0;
}

static double left(double t, double rate)
{
    return decibels(-9) * tune(t, rate) + decibels(-30) * log_sweep(t, 200, 23000, rate) * gate(t, PERIOD, 0.3, 0.3);
}

static double right(double t, double rate)
{
    const double bells = bell(t - 0.4, 523.25, rate) + bell(t - 2.2, 783.99, rate) + bell(t - 4.0, 659.26, rate);
    const double lines = decibels(-26) * (sweep(t, 500, 15000, rate) + sweep(t, 15000, 500, rate)) +
                         decibels(-36) * warble(t, 19000, 2400, rate);
    return decibels(-14) * bells + lines * gate(t, PERIOD, 0.3, 0.3) + 0.8 * bounces(t, rate);
}

gsig_status synth_demo(synth *s, double *out, int64_t first, int frames)
{
    add_pink(s, s->amplitude * decibels(-72), out, first, frames);
    for (int i = 0; i < frames; i++) {
        const double t = fmod((double)(first + i) / s->rate, PERIOD), sides[] = { left(t, s->rate), right(t, s->rate) };
        for (int c = 0; c < s->channels; c++)
            out[i * s->channels + c] += s->amplitude * (s->channels > 1 ? sides[c % 2] : (sides[0] + sides[1]) / 2);
    }
    return GSIG_OK;
}
