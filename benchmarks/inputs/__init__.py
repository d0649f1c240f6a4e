"""The inputs that benchmarks generate from seeds or assemble from the data sets."""
