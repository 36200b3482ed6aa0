"""Building images, and talking to the boards that run them."""
