// Prints who is speaking near an Arduino Nano 33 BLE Sense. Copy ../dma_task/speakers.[ch] beside this sketch, and:
//     edgekit export home.ekm --format arduino -o ~/Arduino/libraries/home_model
#include <PDM.h>
#include <home_model.h>

extern "C" {
#include "speakers.h"
}

static void onSamples() {  // an interrupt
  static int16_t samples[256];
  const int bytes = PDM.read(samples, sizeof samples);
  speakers_from_interrupt(samples, (size_t)bytes / sizeof *samples);
}

static void onTurn(void *, const ek_turn *turn) {
  if (turn->outcome != EK_NO_SPEECH) Serial.println(turn->name ? turn->name : "a stranger");
}

void setup() {
  Serial.begin(115200);
  PDM.onReceive(onSamples);
  while (speakers_start(onTurn, nullptr) != EK_OK || !PDM.begin(1, HOME_MODEL_RATE)) {
    Serial.println("This needs a model that can listen, at 16 kHz.");
    delay(1000);
  }
}

void loop() {
  static uint32_t reported;
  const uint32_t lost = speakers_from_task();
  if (lost != reported) Serial.println("Overrun: audio was lost.");
  reported = lost;
}
