"""From a model to C, and from that to an image for a board or a library for a product."""
