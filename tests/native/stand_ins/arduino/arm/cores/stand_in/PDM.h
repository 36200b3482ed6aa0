#pragma once
#include <stddef.h>

struct PDMClass {
  int begin(int channels, int rate) { return channels && rate; }
  int read(void *, size_t bytes) { return (int)bytes; }
  void onReceive(void (*handler)()) { handler(); }
};
static PDMClass PDM;
