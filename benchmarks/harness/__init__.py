"""What all the benchmarks share: the command line, clocks, other processes and tables."""
