# Estimates the power of the routed IP, for versions of Vitis whose impl step leaves it out.
#
#     vivado -mode batch -source report_power.tcl

cd [file dirname [file normalize [info script]]]
set run vitis_project/solution1/impl/verilog/project.runs/impl_1
open_checkpoint [lindex [glob $run/*_routed.dcp] 0]
report_power -file $run/pump_kan_power_routed.rpt
exit
