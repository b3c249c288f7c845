"""Builds kernels on other GPUs' Vulkan drivers, without the GPUs. `ci/drivers` is the command."""
