"""Turn Kolmogorov-Arnold networks into small, verified FPGA circuits."""

__version__ = "0.1.0"
