# Synthesises, places and routes the Verilog module pump_kan out of context, into vivado_project/.
#
#     vivado -mode batch -source run_vivado.tcl

cd [file dirname [file normalize [info script]]]

# A finished build ends by saving its steps and the text of its sources. That is how
# `kan2hls report` knows whether the results still belong to the project, wherever it was built.
proc read_sources {names} {
    set record ""
    foreach name $names {
        set channel [open $name rb]
        set text [read $channel]
        close $channel
        append record "[string length $text] $name\n" $text
    }
    return $record
}

proc save_record {folder steps sources} {
    file mkdir $folder
    set channel [open $folder/built_from.txt wb]
    puts -nonewline $channel "[join $steps]\n$sources"
    close $channel
}

set sources [read_sources {run_vivado.tcl constraints.xdc rtl/pump_kan.v}]
file delete -force vivado_project
file mkdir vivado_project

read_verilog rtl/pump_kan.v
read_xdc constraints.xdc
synth_design -top pump_kan -part xczu7ev-ffvc1156-2-e -mode out_of_context
opt_design
place_design
route_design

report_utilization -file vivado_project/pump_kan_utilization_routed.rpt
report_timing_summary -file vivado_project/pump_kan_timing_routed.rpt
report_power -file vivado_project/pump_kan_power_routed.rpt
write_checkpoint -force vivado_project/pump_kan_routed.dcp

save_record vivado_project {} $sources
exit
