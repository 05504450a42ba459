// pump-kan, fixed form
//
// Format   integers, one sample on every clock
// Latency  1 cycle, in stages cut for 100 MHz
//
// Inputs are codes; a number's is rounded down, and held within its bits.
//   x0   temperature * 0.2 - 4.0
//   x1   vibration * 1.0 + 0.0
// Classes
//   0    healthy
//   1    needs service
`default_nettype none

module pump_kan (
    input  wire clk,                // rising edge
    input  wire [3:0] x0,           // code of temperature
    input  wire [2:0] x1,           // code of vibration
    output wire [0:0] y             // index of the class
);
    reg  [3:0] table1;
    always @* case (x0)
        4'd0: table1 = 4'd6;
        4'd1: table1 = 4'd4;
        4'd2, 4'd10: table1 = 4'd2;
        4'd3, 4'd9: table1 = 4'd1;
        4'd4, 4'd5, 4'd6, 4'd7, 4'd8: table1 = 4'd0;
        4'd11: table1 = 4'd3;
        4'd12: table1 = 4'd5;
        4'd13: table1 = 4'd7;
        4'd14: table1 = 4'd10;
        4'd15: table1 = 4'd13;
    endcase

    reg  [0:0] table2;
    always @* case ({x1, table1})
        7'd0, 7'd1, 7'd2, 7'd3, 7'd4, 7'd5, 7'd16, 7'd17, 7'd18, 7'd19, 7'd20, 7'd21, 7'd32,
        7'd33, 7'd34, 7'd35, 7'd36, 7'd48, 7'd49, 7'd50, 7'd51, 7'd64, 7'd65: table2 = 1'd0;
        7'd6, 7'd7, 7'd8, 7'd9, 7'd10, 7'd11, 7'd12, 7'd13, 7'd14, 7'd15, 7'd22, 7'd23, 7'd24,
        7'd25, 7'd26, 7'd27, 7'd28, 7'd29, 7'd30, 7'd31, 7'd37, 7'd38, 7'd39, 7'd40, 7'd41,
        7'd42, 7'd43, 7'd44, 7'd45, 7'd46, 7'd47, 7'd52, 7'd53, 7'd54, 7'd55, 7'd56, 7'd57,
        7'd58, 7'd59, 7'd60, 7'd61, 7'd62, 7'd63, 7'd66, 7'd67, 7'd68, 7'd69, 7'd70, 7'd71,
        7'd72, 7'd73, 7'd74, 7'd75, 7'd76, 7'd77, 7'd78, 7'd79, 7'd80, 7'd81, 7'd82, 7'd83,
        7'd84, 7'd85, 7'd86, 7'd87, 7'd88, 7'd89, 7'd90, 7'd91, 7'd92, 7'd93, 7'd94, 7'd95,
        7'd96, 7'd97, 7'd98, 7'd99, 7'd100, 7'd101, 7'd102, 7'd103, 7'd104, 7'd105, 7'd106,
        7'd107, 7'd108, 7'd109, 7'd110, 7'd111, 7'd112, 7'd113, 7'd114, 7'd115, 7'd116, 7'd117,
        7'd118, 7'd119, 7'd120, 7'd121, 7'd122, 7'd123, 7'd124, 7'd125, 7'd126, 7'd127: table2 = 1'd1;
    endcase

    reg  [0:0] held1;
    always @(posedge clk) held1 <= table2;

    assign y = held1;
endmodule

`default_nettype wire
