// Declares as much of an Arduino core as the sketches use, so that Arduino's builder can compile and link them.
#pragma once
#include <stddef.h>
#include <stdint.h>

struct SerialPort {
  volatile int data;
  void begin(unsigned long) {}
  int available() { return data; }
  int read() { return data; }
  size_t write(const uint8_t *, size_t count) { return count; }
  size_t println(const char *) { return 0; }
};
static SerialPort Serial;
inline void delay(unsigned long) {}

extern "C" void setup();
extern "C" void loop();
