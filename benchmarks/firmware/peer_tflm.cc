/* The TensorFlow Lite Micro front end, with gain control off and noise reduction set to pass everything.
 * Jobs: set up, which gives the bytes of its heap left unused; take samples. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "rig.h"
#include "tables.h"

static uint64_t heap[2048];
static size_t used;

static void *take(size_t bytes)
{
    used += (bytes + 7) / 8;
    return used <= sizeof heap / 8 ? heap + used - (bytes + 7) / 8 : NULL;
}

#define malloc(bytes) take(bytes)
#define calloc(count, bytes) take((count) * (bytes))
#define free(memory) (void)0
#define fprintf(...) (void)0
#include "library.h"

static FrontendState state;

static size_t set_up(const int16_t *, size_t, void *out)
{
    FrontendConfig config;
    FrontendFillConfigWithDefaults(&config);
    config.window = {1000 * FRAME / RATE, 1000 * HOP / RATE};
    config.filterbank.num_channels = FILTERS;
    config.filterbank.lower_band_limit = LOW_HZ;
    config.filterbank.upper_band_limit = HIGH_HZ;
    config.noise_reduction.min_signal_remaining = 1;
    config.pcan_gain_control.enable_pcan = 0;
    if (!FrontendPopulateState(&config, &state, RATE)) __builtin_trap();
    *(uint32_t *)out = sizeof heap - 8 * used;
    return 4;
}

static size_t push(const int16_t *in, size_t count, void *out)
{
    size_t taken;
    const FrontendOutput frame = FrontendProcessSamples(&state, in, count, &taken);
    memcpy(out, frame.values, 2 * frame.size);
    return 2 * frame.size;
}

rig_job *const rig_jobs[] = {set_up, push};
