"""One trainer, its objectives, batches and checkpoints."""
