/* One of CMSIS-DSP's MFCCs, chosen by MFCC_Q15, MFCC_F32 or MFCC_LEAN. Jobs: set up; load a frame;
 * transform it. Only the last is counted, so framing, pre-emphasis and the conversion to float cost these
 * nothing. */
#include "arm_math.h"
#include "rig.h"
#include "tables.h"

#define JOIN(a, b, c) a##b##c
#define SIZED(before, size, after) JOIN(before, size, after)
#define TABLES FILTERS, CEPSTRA, dct, starts, lengths, weights, window

#ifdef MFCC_Q15
static arm_mfcc_instance_q15 mfcc;
static q15_t frame[FRAME];
static q31_t scratch[FRAME + 2];
#define SET_UP() SIZED(arm_mfcc_init_, FRAME, _q15)(&mfcc, TABLES)
#define TRANSFORM(out) arm_mfcc_q15(&mfcc, frame, out, scratch)

#elif defined(MFCC_F32)
static arm_mfcc_instance_f32 mfcc;
static float frame[FRAME], scratch[2 * FRAME];
#define SET_UP() SIZED(arm_mfcc_init_, FRAME, _f32)(&mfcc, TABLES)
#define TRANSFORM(out) arm_mfcc_f32(&mfcc, frame, out, scratch)

#else /* the fewest calls that give an MFCC: no normalisation, no square roots, half the spectrum */
static arm_rfft_fast_instance_f32 fft;
static float frame[FRAME], scratch[FRAME];
#define SET_UP() SIZED(arm_rfft_fast_init_, FRAME, _f32)(&fft)

static void TRANSFORM(float *out)
{
    const arm_matrix_instance_f32 matrix = {CEPSTRA, FILTERS, (float *)dct};
    const float *weight = weights;
    arm_mult_f32(frame, window, frame, FRAME);
    arm_rfft_fast_f32(&fft, frame, scratch, 0);
    arm_cmplx_mag_squared_f32(scratch, frame, FRAME / 2);
    for (int i = 0; i < FILTERS; weight += lengths[i++]) {
        arm_dot_prod_f32(frame + starts[i], weight, lengths[i], scratch + i);
    }
    arm_vlog_f32(scratch, scratch, FILTERS);
    arm_mat_vec_mult_f32(&matrix, scratch, out);
}
#endif

static size_t set_up(const int16_t *in, size_t count, void *out)
{
    SET_UP();
    return 0;
}

static size_t load(const int16_t *in, size_t count, void *out)
{
    for (size_t i = 0; i < count; i++) frame[i] = in[i];
    return 0;
}

static size_t transform(const int16_t *in, size_t count, void *out)
{
    TRANSFORM(out);
    return CEPSTRA * sizeof *frame;
}

rig_job *const rig_jobs[] = {set_up, load, transform};
