"""Bitstreams for FPGA boards."""
