# Timing of pump_kan out of context. A whole design brings its own clock and pins.
create_clock -period 10 -name clk [get_ports clk]

# Count the ports as driven and read by registers on the same clock. Otherwise the first stage,
# which in a small circuit is the only one, would not be timed at all.
set_input_delay -clock clk -max 0 [get_ports x*]
set_output_delay -clock clk -max 0 [all_outputs]
