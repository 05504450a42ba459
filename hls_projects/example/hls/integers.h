// Integers of a given width: ap_int under Vitis, and int64_t for any other compiler.
// No value ever needs more than its declared width, so both give the same results.
#ifndef KAN2HLS_INTEGERS_H
#define KAN2HLS_INTEGERS_H

#include <stdint.h>

#if defined(__SYNTHESIS__) || __has_include(<ap_int.h>)
#include <ap_int.h>
template <int BITS> using Int = ap_int<BITS>;
template <int BITS> using UInt = ap_uint<BITS>;
#else
template <int BITS> using Int = int64_t;
template <int BITS> using UInt = int64_t;
#endif

// The low bits of a stream's field. The others are ignored, as in the Verilog.
template <int BITS>
inline UInt<BITS> as_unsigned(uint64_t field) {
#pragma HLS INLINE
    return int64_t(field << (64 - BITS) >> (64 - BITS));
}

template <int BITS>
inline Int<BITS> as_signed(uint64_t field) {
#pragma HLS INLINE
    return int64_t(field << (64 - BITS)) >> (64 - BITS);
}

#endif
