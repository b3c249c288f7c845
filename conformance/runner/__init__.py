"""Runs outside suites on any OpenCL driver, and compares with committed expectations."""
