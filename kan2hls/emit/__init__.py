"""HLS and Verilog projects, printed from templates."""
