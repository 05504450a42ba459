# Builds pump_kan with Vitis HLS, into vitis_project/. Run either of
#
#     vitis_hls -f run_hls.tcl
#     vitis-run --mode hls --tcl run_hls.tcl
#
# C simulation and synthesis always run. For more, put a file steps.tcl beside this one, with
#
#     set steps {cosim package impl}
#
# or some of those: co-simulation, IP export, and IP export with place and route.

cd [file dirname [file normalize [info script]]]
set steps {}
if {[file exists steps.tcl]} {
    source steps.tcl
}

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

set sources [read_sources [concat \
    {run_hls.tcl directives.tcl hls/pump_kan.cpp tb/testbench.cpp tb/vectors.txt} \
    [glob -nocomplain hls/*.h host/*.h tb/*.h]]]
file delete -force vitis_project

open_project -reset vitis_project
set_top pump_kan
add_files hls/pump_kan.cpp -cflags "-std=c++14 -Ihls -Ihost"
add_files -tb tb/testbench.cpp -cflags "-std=c++14 -Ihls -Ihost"
add_files -tb tb/vectors.txt

open_solution solution1 -flow_target vivado
set_part xczu7ev-ffvc1156-2-e
create_clock -period 10 -name default
source directives.tcl

csim_design
csynth_design
if {"cosim" in $steps} {
    cosim_design
}
if {"impl" in $steps} {
    export_design -format ip_catalog -flow impl
} elseif {"package" in $steps} {
    export_design -format ip_catalog
}

save_record vitis_project $steps $sources
exit
