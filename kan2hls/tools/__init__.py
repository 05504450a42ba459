"""Drivers for g++, Yosys, Vitis and Vivado, and parsers for their reports."""
