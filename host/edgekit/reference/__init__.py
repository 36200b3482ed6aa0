"""The integer reference: the twin of `firmware/runtime`, stage by stage and bit for bit."""
