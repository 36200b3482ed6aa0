"""From a folder of recordings to verified speaker-recognition firmware for Cortex-M."""
