# Builds the C++ test bench with a plain compiler, and runs it.
CXXFLAGS = -std=c++14 -ffp-contract=off -Wall -Wdouble-promotion -Wfloat-conversion -Werror \
	-Wno-unknown-pragmas -Wno-unused-label
SOURCES = hls/pump_kan.cpp tb/testbench.cpp

.PHONY: test
test: build/testbench
	cd tb && ../build/testbench

build/testbench: $(SOURCES) $(wildcard hls/*.h host/*.h)
	mkdir -p build
	$(CXX) $(CXXFLAGS) -Ihls -Ihost $(SOURCES) -o $@
