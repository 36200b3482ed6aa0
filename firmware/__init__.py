"""The C runtime, the serial link and the application, as package data."""
