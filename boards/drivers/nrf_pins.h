/* nRF pins, numbered as Nordic does: P1.05 is 32 + 5. */
#ifndef NRF_PINS_H
#define NRF_PINS_H

#include "board.h"
#include "nrf_registers.h"

#define PIN_INPUT P0_PIN_CNF0__PULL__Pullup
#define PIN_OUTPUT (P0_PIN_CNF0__DIR__Output | P0_PIN_CNF0__INPUT__Disconnect)

/* A register of P0, or the same register of the pin's own port. */
static inline volatile uint32_t *on_port_of(unsigned pin, volatile uint32_t *of_p0)
{
#if NRF_SERIES == 52
    if (pin >= 32) return of_p0 + (&P1_PIN_CNF0 - &P0_PIN_CNF0);
#endif
    (void)pin;
    return of_p0;
}

static inline void pin_configure(unsigned pin, uint32_t configuration)
{
    on_port_of(pin, &P0_PIN_CNF0)[pin % 32] = configuration;
}

static inline void pin_set(unsigned pin, bool high)
{
    *on_port_of(pin, high ? &P0_OUTSET : &P0_OUTCLR) = 1u << pin % 32;
}

/* Lights the display's next row; called every millisecond on a board that has one. */
void display_refresh(void);

#endif
