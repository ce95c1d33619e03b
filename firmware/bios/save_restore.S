/* The shared prologues and epilogues of GCC's -msave-restore, since LiteX links no libgcc.
 *
 * Number n stands for ra and the first n of s0 to s11, from the top of a frame of whole 16 bytes.
 */

.macro each operation, size, registers:vararg
    .set offset, \size
    .irp register, \registers
        .set offset, offset - 4
        \operation \register, offset(sp)
    .endr
.endm

.macro entries kind, numbers:vararg
    .irp number, \numbers
        .global __riscv_\kind\()_\number
        __riscv_\kind\()_\number:
    .endr
.endm

.macro frame size, numbers, registers
    entries save, \numbers
    addi sp, sp, -\size
    each sw, \size, \registers
    jr t0

    entries restore, \numbers
    each lw, \size, \registers
    addi sp, sp, \size
    ret
.endm

.text
frame 16, "0,1,2,3", "ra,s0,s1,s2"
frame 32, "4,5,6,7", "ra,s0,s1,s2,s3,s4,s5,s6"
frame 48, "8,9,10,11", "ra,s0,s1,s2,s3,s4,s5,s6,s7,s8,s9,s10"
frame 64, "12", "ra,s0,s1,s2,s3,s4,s5,s6,s7,s8,s9,s10,s11"
