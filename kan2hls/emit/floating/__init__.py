"""Float32 HLS for a float or symbolic Network: one plan, printed as C++ and priced."""
