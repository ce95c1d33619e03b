"""The options with which Yosys and nextpnr make the core fit and meet timing, by family."""

# Gives each addition its own carry chain, at a cell per bit. Yosys would otherwise merge a sum of
# several terms into full adders, at two cells per bit.
_CHAINS = (
    "proc; flatten; opt -nodffe -nosdff; wreduce; opt_clean; techmap -max_iter 1 t:$add t:$sub"
)

# The commands after `read_verilog`. A core is synthesised alone, and then the design around it.
SYNTHESIS = {
    # Each wide LUT takes two to eight logic cells, and the core has few to spare.
    "ecp5": f"synth_ecp5 -top {{top}} -run :coarse; {_CHAINS}; synth_ecp5 -nowidelut -run coarse:",
    "ice40": 'setattr -set ram_style "huge" a:single_port; synth_ice40 -dsp -spram -top {top}',
}

PLACE_AND_ROUTE: dict[str, tuple[str, ...]] = {
    "ecp5": ("--placer", "static"),  # slower than the default, but its wires are much shorter
    "ice40": (),
}
