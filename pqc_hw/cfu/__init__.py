"""The instruction-set extension: a custom function unit for VexRiscv's CFU port."""
