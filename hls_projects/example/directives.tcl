# Settings for the whole solution. Pipelining, memories and interfaces are pragmas in the C++.

# Pipeline only the loops that ask for it. Left to itself, Vitis may pipeline an outer loop,
# which unrolls the loops inside it and copies the operators that they share.
config_compile -pipeline_loops 0
