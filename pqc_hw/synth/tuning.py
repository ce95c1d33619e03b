"""The options with which Yosys and nextpnr make the core fit and meet timing, by family."""

# Gives each addition its own carry chain, at a cell per bit. Yosys would otherwise merge a sum of
# several terms into full adders, at two cells per bit.
_CHAINS = (
    "proc; flatten; opt -nodffe -nosdff; wreduce; opt_clean; techmap -max_iter 1 t:$add t:$sub"
)

# nextpnr adds four cells to each carry chain, so short sums and counts are smaller as plain logic.
_SHORT_SUMS = "techmap r:A_WIDTH=1 r:B_WIDTH=1 %u r:Y_WIDTH<=16 %i r:Y_WIDTH<=8 %u t:$alu %i"

# Restructuring between three mappings saves 4% of the LUTs, in the time of Yosys's own script.
_MAP = "&if,-W,300"
_ABC = f"+&scorr;&sweep;&dc2;&synch2;{_MAP};&st;&dch,-f,-r;{_MAP};&st;&synch2;{_MAP}"

# A UP5K's designs are small, and nearly fill it. There two whole rounds save 1% more than one.
_ROUND = "&dch,-f;&if,-W,250;&mfs"
_ICE40_ABC = f"+&scorr;&sweep;&dc2;{_ROUND};&st;{_ROUND}"

# A ROM in logic costs more than the LUT for 16 bits that Yosys assumes, and LUTs run out first.
# Yosys 0.71 lets a RAM block's unused, undefined bits spoil the contents of its used ones.
_DEFINED_RAMS = (
    "memory_libmap -logic-cost-rom 0.1 -lib +/ice40/brams.txt -lib +/ice40/spram.txt; "
    "setundef -zero -params t:$__ICE40_RAM4K_"
)

# The commands after `read_verilog`. A core is synthesised alone, and then the design around it.
SYNTHESIS = {
    # Each wide LUT takes two to eight logic cells, and the core has few to spare.
    "ecp5": (
        f"scratchpad -set abc9.script {_ABC}; synth_ecp5 -top {{top}} -run :coarse; {_CHAINS}; "
        f"synth_ecp5 -run coarse:map_ram; {_SHORT_SUMS}; synth_ecp5 -nowidelut -run map_ram:"
    ),
    "ice40": (
        f'scratchpad -set abc9.script {_ICE40_ABC}; setattr -set ram_style "huge" a:single_port; '
        f"synth_ice40 -dsp -top {{top}} -run :map_ram; {_DEFINED_RAMS}; "
        "synth_ice40 -top {top} -run map_ram:"
    ),
}

PLACE_AND_ROUTE: dict[str, tuple[str, ...]] = {
    "ecp5": ("--placer", "static"),  # slower than the default, but its wires are much shorter
    "ice40": (),
}
