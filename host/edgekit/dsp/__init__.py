"""The integer arithmetic: front end, search and Gaussians, bit for bit as `firmware/dsp/` computes them."""
