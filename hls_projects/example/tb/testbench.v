// pump-kan, fixed form: the test bench. Run it in the folder that holds vectors.hex.
//
// Each line of a file of vectors has the inputs, and then the outputs, which must match exactly.
`default_nettype none

// Gives pump_kan a new sample on every clock.
module check_pump_kan (input wire clk, output wire done, output reg [31:0] errors = 0);
    localparam LATENCY = 1;
    localparam COUNT = 128;
    reg [11:0] vectors [0:COUNT-1];
    initial $readmemh("vectors.hex", vectors);

    integer cycle = 0;
    wire [31:0] answered = cycle - LATENCY;
    wire [11:0] sample = vectors[cycle < COUNT ? cycle : 0];
    wire [11:0] earlier = vectors[answered < COUNT ? answered : 0];
    wire [3:0] x0 = sample[11:8];
    wire [2:0] x1 = sample[6:4];
    wire [0:0] expected_y = earlier[0:0];
    wire [0:0] y;

    pump_kan dut (
        .clk(clk),
        .x0(x0),
        .x1(x1),
        .y(y)
    );

    assign done = answered == COUNT;
    always @(posedge clk) if (!done) begin
        cycle <= cycle + 1;
        if (cycle >= LATENCY && y !== expected_y) begin
            errors <= errors + 1;
            if (errors < 5) $display("vectors.hex, line %0d: y is %0d, expected %0d",
                                     answered + 1, y, expected_y);
        end
    end
endmodule

module checks (input wire clk, output reg finished = 0);
    wire [0:0] done;
    wire [31:0] errors0;
    check_pump_kan check0 (clk, done[0], errors0);
    wire [31:0] errors = errors0;

    always @(posedge clk) if (&done && !finished) begin
        finished <= 1;
        if (errors == 0) $display("PASS: 128 vectors, bit-exact");
        else $display("FAIL: %0d mismatches in 128 vectors", errors);
    end
endmodule

// Under Yosys, a C++ program drives the clock instead.
`ifndef YOSYS
module testbench;
    reg clk = 0;
    wire finished;
    checks all (clk, finished);
    always #5 clk = !clk;
    always @(posedge clk) if (finished) $finish;
endmodule
`endif

`default_nettype wire
