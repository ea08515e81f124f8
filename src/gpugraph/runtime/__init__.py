"""Devices, memory, transfers, compiling and launching, progress, and communicators."""
