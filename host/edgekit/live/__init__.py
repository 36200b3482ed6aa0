"""Audio as it happens: microphones, recording, and following a conversation."""
