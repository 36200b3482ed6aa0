/* The power spectrum in plain C. The twin of dsp/spectrum.py. */
#include "kernels.h"

typedef struct {
    int32_t re, im;
} wide;

void ek_measure(const int16_t *x, uint32_t count, ek_sums *sums)
{
    ek_sums s = {0, 0, 0};
    for (const int16_t *end = x + count; x < end; x++) {
        const uint32_t step = (uint32_t)(x[0] - x[-1]);
        s.total += x[0];
        s.squares += (uint32_t)(x[0] * x[0]);
        s.steps += step * step;
    }
    *sums = s;
}

static int32_t windowed(const int16_t *x, const ek_emphasis *e, int32_t window)
{
    const int32_t y = (16384 * x[0] + e->before * x[-1] + e->offset) >> e->shift;
    return ek_round_shift(y * window, 15);
}

static wide load(const ek_bin *bin)
{
    return (wide){bin->z.re, bin->z.im};
}

static void store(ek_bin *bin, int32_t re, int32_t im)
{
    bin->z.re = (int16_t)re;
    bin->z.im = (int16_t)im;
}

static wide halve(wide z)
{
    return (wide){z.re >> 1, z.im >> 1};
}

static wide rotate(wide z, const int16_t *w)
{
    return (wide){ek_round_shift(z.re * w[0] - z.im * w[1], 15), ek_round_shift(z.re * w[1] + z.im * w[0], 15)};
}

static void butterfly(ek_bin *out, uint32_t span, wide a, wide b, wide c, wide d)
{
    store(out, a.re + c.re + (b.re + d.re), a.im + c.im + (b.im + d.im));
    store(out + span, a.re - c.re + (b.im - d.im), a.im - c.im - (b.re - d.re));
    store(out + 2 * span, a.re + c.re - (b.re + d.re), a.im + c.im - (b.im + d.im));
    store(out + 3 * span, a.re - c.re - (b.im - d.im), a.im - c.im + (b.re - d.re));
}

static uint32_t power(int32_t re, int32_t im)
{
    return (uint32_t)(re * re + im * im);
}

void ek_power_spectrum(const ek_fft *fft, const int16_t *x, const ek_emphasis *emphasis, ek_bin *bins)
{
    const uint32_t points = fft->points;
    for (uint32_t j = 0; j < points / 4; j++) {
        wide z[4];
        for (uint32_t i = 0, n = 2 * j; i < 4; i++, n += points / 2) {
            z[i] = (wide){windowed(x + n, emphasis, fft->window[n]), windowed(x + n + 1, emphasis, fft->window[n + 1])};
        }
        butterfly(bins + fft->order[j] / sizeof(ek_bin), 1, z[0], z[1], z[2], z[3]);
    }
    const int16_t *w = fft->twiddles;
    uint32_t span = 4;
    for (; 4 * span <= points; span *= 4) {
        for (uint32_t k = 0; k < span; k++, w += 6) {
            for (uint32_t at = k; at < points; at += 4 * span) {
                ek_bin *p = bins + at;
                butterfly(p, span, halve(load(p)), rotate(load(p + span), w), rotate(load(p + 2 * span), w + 2),
                          rotate(load(p + 3 * span), w + 4));
            }
        }
    }
    for (ek_bin *p = bins; span < points && p < bins + span; p++, w += 2) {
        const wide a = halve(load(p)), b = rotate(load(p + span), w);
        store(p, a.re + b.re, a.im + b.im);
        store(p + span, a.re - b.re, a.im - b.im);
    }
    w = fft->split;
    for (ek_bin *low = bins + 1, *high = bins + points - 1; low <= high; low++, high--, w += 2) {
        const wide l = load(low), h = load(high);
        const wide even = halve((wide){l.re + h.re, l.im - h.im});
        const wide odd = rotate(halve((wide){l.re - h.re, l.im + h.im}), w);
        low->power = power(even.re + odd.re, even.im + odd.im);
        high->power = power(even.re - odd.re, even.im - odd.im);
    }
}
