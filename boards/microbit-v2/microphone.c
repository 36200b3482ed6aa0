/* The analogue microphone, sampled with no help from the core.
 *
 * TIMER1 triggers the SAADC at four times the rate. The SAADC averages fours into a ring by DMA and restarts
 * itself at the ring's end. TIMER2 counts the results, so the count of those overwritten unread is exact.
 */
#include "nrf_pins.h"

#define POWER_PIN 20 /* also lights the microphone's LED; the signal is on P0.05, which is AIN3 */
#define RING 8192    /* samples; a power of two, so that the counts may wrap */
#define MARGIN 256   /* samples that the DMA may write while the core is copying */

static volatile int16_t ring[RING];
static uint32_t taken;

static uint32_t address(const volatile void *pointer)
{
    return (uint32_t)(uintptr_t)pointer;
}

void board_microphone_start(uint32_t rate)
{
    pin_configure(POWER_PIN, PIN_OUTPUT | P0_PIN_CNF0__DRIVE__H0H1);
    pin_set(POWER_PIN, true);

    /* The signal rests near 0.1 V, so the range is 0 to VDD / 16. */
    SAADC_CH0_CONFIG = SAADC_CH0_CONFIG__GAIN__Gain4 | SAADC_CH0_CONFIG__REFSEL__VDD1_4 | SAADC_CH0_CONFIG__TACQ__3us;
    SAADC_CH0_PSELP = SAADC_CH0_PSELP__PSELP__AnalogInput3;
    SAADC_RESOLUTION = SAADC_RESOLUTION__VAL__14bit;
    SAADC_OVERSAMPLE = SAADC_OVERSAMPLE__OVERSAMPLE__Over4x;
    SAADC_RESULT_PTR = address(ring);
    SAADC_RESULT_MAXCNT = RING;
    SAADC_ENABLE = SAADC_ENABLE__ENABLE__Enabled;

    PPI_CH0_EEP = address(&TIMER1_EVENTS_COMPARE0);
    PPI_CH0_TEP = address(&SAADC_TASKS_SAMPLE);
    PPI_CH1_EEP = address(&SAADC_EVENTS_END);
    PPI_CH1_TEP = address(&SAADC_TASKS_START);
    PPI_CH2_EEP = address(&SAADC_EVENTS_RESULTDONE);
    PPI_CH2_TEP = address(&TIMER2_TASKS_COUNT);
    PPI_CHENSET = 7;

    TIMER2_MODE = TIMER2_MODE__MODE__LowPowerCounter;
    TIMER2_BITMODE = TIMER2_BITMODE__BITMODE__32Bit;
    TIMER2_TASKS_START = 1;
    SAADC_TASKS_START = 1;
    TIMER1_PRESCALER = 0; /* 16 MHz */
    TIMER1_CC0 = (16000000 / 4 + rate / 2) / rate;
    TIMER1_SHORTS = 1u << TIMER1_SHORTS__COMPARE0_CLEAR;
    TIMER1_TASKS_START = 1;
}

size_t board_microphone_read(int16_t *samples, size_t room, uint32_t *lost)
{
    TIMER2_TASKS_CAPTURE0 = 1;
    uint32_t waiting = TIMER2_CC0 - taken;
    if (waiting == 0) return 0;
    waiting--; /* the newest may not have reached RAM */
    if (waiting > RING - MARGIN) {
        *lost += waiting;
        taken += waiting;
        return 0;
    }
    const size_t count = waiting < room ? waiting : room;
    for (size_t i = 0; i < count; i++) {
        const int32_t code = ring[taken++ % RING]; /* 14 bits, and a little below zero at worst */
        samples[i] = (int16_t)(4 * (code < 0 ? 0 : code) - 32768);
    }
    return count;
}
