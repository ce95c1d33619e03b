"""The options with which Yosys and nextpnr make the core fit and meet timing, by family."""

# The commands after `read_verilog`. A core is synthesised alone, and then the design around it.
SYNTHESIS = {
    # Each wide LUT takes two to eight logic cells, and the core has few to spare.
    "ecp5": "synth_ecp5 -nowidelut -top {top}",
    "ice40": 'setattr -set ram_style "huge" a:single_port; synth_ice40 -dsp -spram -top {top}',
}

PLACE_AND_ROUTE: dict[str, tuple[str, ...]] = {
    "ecp5": (),
    "ice40": (),
}
