"""Devices, precision and fast kernels."""
