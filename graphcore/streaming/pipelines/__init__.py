"""Running streams: their steps, outputs and checkpoints."""
