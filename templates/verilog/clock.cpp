// Clocks the module `checks` of a project's Verilog test bench, once Yosys has turned it into C++.
#include "checks.cpp"

int main() {
    static cxxrtl_design::p_checks bench;
    bench.step();
    while (!bench.p_finished.get<bool>()) {
        bench.p_clk.set(true);
        bench.step();
        bench.p_clk.set(false);
        bench.step();
    }
}
