"""Records, their file formats, and generated outputs."""
