// The members of Vitis's stream word that the generated code uses, over the open ap_int.h.
#pragma once
#include <ap_int.h>

template <int DATA, int USER, int ID, int DEST>
struct ap_axiu {
    ap_uint<DATA> data;
    ap_uint<DATA / 8> keep, strb;
    ap_uint<1> last;
};
