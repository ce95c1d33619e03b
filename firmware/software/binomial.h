/* SamplePolyCBD of FIPS 203, from 64 eta bytes. */
#pragma once

#include "poly.h"

void pqc_sw_binomial2(kem_poly *d, const word *in);
void pqc_sw_binomial3(kem_poly *d, const word *in);
