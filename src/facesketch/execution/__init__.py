"""Threads, compiled kernels, networks and progress: how work runs, whatever it is."""
