"""Speed, memory and other figures that tests must not time. Run `python -m benchmarks --help`."""
