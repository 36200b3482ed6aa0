/* Passes frames near a decaying peak of the level. Causal, and right from the first frame. */
#include "ek_gate.h"

void ek_gate_reset(ek_gate_state *state)
{
    const ek_gate_state silence = {0};
    *state = silence;
}

bool ek_gate_passes(const ek_gate *gate, ek_gate_state *state, int32_t level)
{
    int32_t sustained = level;
    int32_t newer = level;
    for (int i = 0; i < EK_GATE_SUSTAIN - 1; i++) {
        const int32_t older = state->recent[i];
        state->recent[i] = newer;
        newer = older;
        if (older < sustained) sustained = older;
    }
    state->peak -= gate->decay;
    if (state->peak < sustained) state->peak = sustained;
    return level >= gate->floor && level >= state->peak - gate->range;
}
