"""One function for each job: the Python API."""
