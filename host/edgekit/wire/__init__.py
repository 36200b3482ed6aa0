"""The serial link to a board: the twin of `firmware/link`."""
