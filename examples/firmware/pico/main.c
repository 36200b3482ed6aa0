/* Prints who is speaking, on a Raspberry Pi Pico with an amplified microphone on GP26 that rests at half supply. */
#include <stdio.h>

#include "hardware/adc.h"
#include "hardware/irq.h"
#include "pico/stdlib.h"
#include "speakers.h"

static void on_samples(void)
{
    while (!adc_fifo_is_empty()) {
        const int16_t sample = (int16_t)((adc_fifo_get() - 2048) * 16);
        speakers_from_interrupt(&sample, 1);
    }
}

static void on_turn(void *context, const ek_turn *turn)
{
    (void)context;
    if (turn->outcome != EK_NO_SPEECH) puts(turn->name ? turn->name : "a stranger");
}

int main(void)
{
    stdio_init_all();
    if (speakers_start(on_turn, NULL) != EK_OK) return 1;
    adc_init();
    adc_gpio_init(26);
    adc_select_input(0);
    adc_set_clkdiv(48000000 / HOME_MODEL_RATE - 1);
    adc_fifo_setup(true, false, 1, false, false);
    irq_set_exclusive_handler(ADC_IRQ_FIFO, on_samples);
    adc_irq_set_enabled(true);
    irq_set_enabled(ADC_IRQ_FIFO, true);
    adc_run(true);

    for (uint32_t reported = 0;; sleep_ms(4)) {
        const uint32_t lost = speakers_from_task();
        if (lost != reported) puts("Overrun: audio was lost.");
        reported = lost;
    }
}
