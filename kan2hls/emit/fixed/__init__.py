"""The project of a fixed form: integer C++, Verilog wrappers, encoders and test vectors."""
