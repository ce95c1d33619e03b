"""`pqc_cfu.h`: a macro for each custom instruction, and portable C that does the same."""

from collections.abc import Collection, Iterator
from textwrap import indent

from ..cfu.constants import STATE_WORDS
from ..cfu.table import TABLE, Instruction
from ..cfu.words import Symbol, Trace, Word, spell
from ..config import CfuGroup

FILE = "pqc_cfu.h"

_PREAMBLE = rf"""/* The custom instructions of pqc-hw, generated from their table. See docs/cfu.md.
 *
 * With PQC_CFU defined, pqc_cfu_NAME() is the instruction, and its immediate must be a constant
 * once inlined. Otherwise, and in a group that the unit lacks, it is portable C.
 * PQC_CFU_GROUP is 1 where that group's instructions are the fast way. PQC_CFU_EMULATE sets it
 * as PQC_CFU does but keeps the portable C, for testing such code on a host.
 */

#ifndef PQC_CFU_H
#define PQC_CFU_H

#include <stdint.h>

#if defined(PQC_CFU) || defined(PQC_CFU_EMULATE)
#define PQC_CFU_WANTED 1
#else
#define PQC_CFU_WANTED 0
#endif

/* The portable C's copy of the unit's state. */
__attribute__((weak)) uint64_t pqc_cfu_state[{STATE_WORDS}];

/* Until bit 31 of VexRiscv's interrupt mask is set, a custom instruction traps. */
static inline void pqc_cfu_enable(void) {{
#ifdef PQC_CFU
    __asm__ volatile(".insn r SYSTEM, 2, 0x5e, x0, %0, x0" : : "r"(1u << 31)); /* csrs 0xbc0 */
#endif
}}

#define PQC_CFU_ASM(rd, outputs, funct3, funct7, rs1, rs2) \
    __asm__ volatile(".if %[f7] < 0\n.error \"pqc_cfu.h: no such immediate\"\n.endif\n" \
                     ".insn r CUSTOM_0, %[f3], %[f7], " rd ", %z[a], %z[b]" \
                     : outputs \
                     : [f3] "i"(funct3), [f7] "i"(funct7), [a] "rJ"((uint32_t)(rs1)), \
                       [b] "rJ"((uint32_t)(rs2)))
#define PQC_CFU_DO(...) __extension__({{ PQC_CFU_ASM("x0", , __VA_ARGS__); }})
#define PQC_CFU_GET(...) \
    __extension__({{ \
        uint32_t pqc_cfu_rd; \
        PQC_CFU_ASM("%0", "=r"(pqc_cfu_rd), __VA_ARGS__); \
        pqc_cfu_rd; \
    }})
"""


class _State:
    def __init__(self, trace: Trace) -> None:
        self._trace = trace

    def __getitem__(self, index: Word) -> Symbol:
        return self._trace.bind(f"pqc_cfu_state[{spell(index)}]")

    def __setitem__(self, index: Word, value: Word) -> None:
        self._trace.lines.append(f"pqc_cfu_state[{spell(index)}] = {spell(value)};")


def _macro(instruction: Instruction) -> str:
    name, values, funct7 = instruction.immediate, instruction.values, str(instruction.funct7)
    if isinstance(values, range):
        funct7 = f"(unsigned)({name}) < {len(values)} ? {funct7} + (int)({name}) : -1"
    elif values:
        codes = enumerate(values, instruction.funct7)
        funct7 = "".join(f"({name}) == {value} ? {code} : " for code, value in codes) + "-1"
    operands = ", ".join([*instruction.operands, "0", "0"][:2])
    return (
        f"#define pqc_cfu_{instruction.mnemonic}({', '.join(instruction.arguments)}) "
        f"PQC_CFU_{'GET' if instruction.returns else 'DO'}"
        f"({instruction.funct3}, {funct7}, {operands})"
    )


def _statements(instruction: Instruction, immediate: int | None = None) -> str:
    trace = Trace()
    words = {name: Symbol(trace, f"(uint64_t){name}") for name in instruction.arguments}
    word = words.get(instruction.immediate or "") if immediate is None else immediate
    result = instruction.apply(_State(trace), word, words.get("rs1"), words.get("rs2"))
    end = [f"return (uint32_t){spell(result)};"] if instruction.returns else []
    return indent("\n".join(trace.lines + end), "    ")


def _fall_back(instruction: Instruction) -> Iterator[str]:
    parameters = ", ".join(f"uint32_t {name}" for name in instruction.arguments) or "void"
    returned = "uint32_t" if instruction.returns else "void"
    yield f"static inline {returned} pqc_cfu_{instruction.mnemonic}({parameters}) {{"
    if isinstance(instruction.values, range) or not instruction.values:
        yield _statements(instruction)
    else:  # a modulus or a field, on which the definition's very shape depends
        for value in instruction.values:
            yield f"    if ({instruction.immediate} == {value}) {{"
            yield indent(_statements(instruction, value), "    ")
            yield "    }"
        yield "    __builtin_trap();"
    yield "}"


def _group(group: CfuGroup, present: bool) -> Iterator[str]:
    members = [each for each in TABLE.values() if each.group is group]
    yield f"#define PQC_CFU_{group.name} {'PQC_CFU_WANTED' if present else 0}"
    yield f"#if defined(PQC_CFU) && PQC_CFU_{group.name}"
    for each in members:
        yield f"/* {each.description} */"
        yield _macro(each)
    yield "#else"
    for each in members:
        yield from _fall_back(each)
    yield "#endif\n"


def generate(groups: Collection[CfuGroup] = tuple(CfuGroup)) -> str:
    """The header for a unit that has `groups`."""
    lines = (line for group in CfuGroup for line in _group(group, group in groups))
    return "\n".join([_PREAMBLE, *lines, "#endif\n"])
