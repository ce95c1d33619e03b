"""A design as one procedure for a clock cycle, which computes only what that cycle uses.

Most of the core's logic feeds a register that is not enabled, or the side of a multiplexer that is
not chosen. `netlist` reads Amaranth's netlist into a `graph` of words, `schedule` puts each value
under the conditions in which it is used, and `python` or `verilog` writes the result.
"""
