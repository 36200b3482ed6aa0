/* Cuts a stream into frames, measures them, and runs the front end's stages. The twin of dsp/frontend.py.
 *
 * The workspace holds the spectrum, the log mel powers, 8 bytes that end with the sample before the frame, and the
 * frame, padded to the FFT's length.
 */
#include "kernels.h"

void ek_framer_init(ek_framer *framer, const ek_front_end *front_end, void *workspace)
{
    __builtin_memset(workspace, 0, front_end->workspace_bytes);
    framer->front_end = front_end;
    framer->workspace = workspace;
    framer->samples = (int16_t *)workspace + front_end->workspace_bytes / 2 - 2 * front_end->fft->points;
    framer->filled = 0;
    framer->measured = framer->half_kept = false;
}

static void copy(int16_t *to, const int16_t *from, size_t count)
{
    while (count--) *to++ = *from++;
}

size_t ek_framer_push(ek_framer *framer, const int16_t *samples, size_t count)
{
    const uint32_t frame = framer->front_end->frame, hop = framer->front_end->hop;
    if (framer->filled == frame) {
        framer->samples[-1] = framer->samples[hop - 1];
        copy(framer->samples, framer->samples + hop, frame - hop);
        framer->filled = frame - hop;
        framer->half_kept = framer->measured && 2 * hop == frame;
        framer->measured = false;
    }
    if (count > frame - framer->filled) count = frame - framer->filled;
    copy(framer->samples + framer->filled, samples, count);
    framer->filled += (uint32_t)count;
    return count;
}

/* Finds the frame's mean, its sum of squares about the mean (under 2^41), and that of its steps (under 2^42). */
static void measure(ek_framer *framer)
{
    if (framer->measured) return;
    int16_t *x = framer->samples;
    const uint32_t frame = framer->front_end->frame;
    if (!framer->half_kept) ek_measure(x, frame / 2, &framer->half);
    const uint32_t entry = (uint32_t)(x[0] - x[-1]);
    const uint64_t squares = framer->half.squares, steps = framer->half.steps - entry * entry;
    int32_t total = framer->half.total;
    ek_measure(x + frame / 2, frame / 2, &framer->half);
    total += framer->half.total;
    x[-1] = x[0]; /* a frame depends on its own samples only */

    const int32_t mean = (int32_t)(((uint32_t)total + frame / 2 + 32768 * frame) / frame) - 32768;
    framer->mean = mean;
    framer->energy = squares + framer->half.squares - (uint64_t)((int64_t)mean * (2 * total - (int32_t)frame * mean));
    framer->steps = steps + framer->half.steps;
    framer->measured = true;
}

int32_t ek_frame_level(ek_framer *framer)
{
    measure(framer);
    return ek_log2_wide(framer->energy ? framer->energy : 1) - ek_log2(framer->front_end->frame);
}

/* The power of two, from -7 to 14, that brings the pre-emphasised frame's length to just under 2^15. */
static int32_t choose_exponent(const ek_framer *framer)
{
    const uint32_t a = framer->front_end->preemphasis, leak = 16384 - a;
    const uint32_t last = (uint32_t)(framer->samples[framer->front_end->frame - 1] - framer->mean);
    const uint64_t slow = (leak * framer->energy >> 14) + last * last;
    uint64_t bound = ((a * framer->steps + leak * slow) >> 14) + 2;
    bound += bound >> 5; /* room for rounding */
    return (29 - (ek_log2_wide(bound) >> 8)) >> 1;
}

static ek_emphasis emphasis_for(const ek_framer *framer, int32_t exponent)
{
    const uint32_t shift = (uint32_t)(14 - exponent);
    const uint32_t spare = shift > 15 ? shift - 15 : 0; /* so that the scaled coefficient is whole in Q15 */
    const int32_t a = (int32_t)(framer->front_end->preemphasis >> spare << spare), one = INT32_C(1) << shift;
    const ek_emphasis emphasis = {-a, one / 2 - (((16384 - a) * framer->mean + one / 2) & -one), shift};
    return emphasis;
}

void ek_frame_features(ek_framer *framer, int16_t *features)
{
    const ek_front_end *front_end = framer->front_end;
    ek_bin *bins = framer->workspace;
    int16_t *log_mel = (int16_t *)framer->workspace + 2 * front_end->fft->points;
    measure(framer);
    const int32_t exponent = choose_exponent(framer);
    const ek_emphasis emphasis = emphasis_for(framer, exponent);
    ek_power_spectrum(front_end->fft, framer->samples, &emphasis, bins);
    ek_log_mel(front_end->filterbank, bins, -2 * EK_LOG_ONE * exponent - front_end->fft->log_gain, log_mel);
    ek_project(front_end->projection, log_mel, features);
}
