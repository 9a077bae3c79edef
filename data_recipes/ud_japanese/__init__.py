"""UD Japanese GSD, with its own tags (Asahara et al., 2018; CC BY-SA 4.0)."""
