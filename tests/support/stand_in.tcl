# Stands in for vitis_hls, vitis-run and vivado. It runs the real script, knows only documented
# commands and options, compiles the C++, and lays recorded reports of other designs.
#
# The first argument is the launcher's name. The environment gives the rest:
#   STAND_IN_REPORTS   the folder of recorded reports
#   STAND_IN_CALLS     a file that gets one line for each command
#   STAND_IN_FAULTS    a list of ways to misbehave; see each use of `fault`

set launcher [lindex $argv 0]
set forms {
    vitis_hls {{-f} vitis_hls.log}
    vitis-run {{--mode hls --tcl} logs/hls_run_tcl.log}
    vivado {{-mode batch -source} vivado.log}
}
lassign [dict get $forms $launcher] flags log_name
file mkdir [file dirname $log_name]
set log [open $log_name w]
fconfigure $log -buffering line
fconfigure stdout -buffering line

proc say {line} {
    puts $line
    puts $::log $line
}

proc fault {name} {
    expr {$name in $::env(STAND_IN_FAULTS)}
}

proc lay {recorded target} {
    file mkdir [file dirname $target]
    file copy -force $::env(STAND_IN_REPORTS)/$recorded $target
}

proc note {line} {
    set calls [open $::env(STAND_IN_CALLS) a]
    puts $calls $line
    close $calls
}

# Define a command. `options` gives a pattern for each option's value, or {} for a switch; the
# body finds them in the array `option`, and its one other argument, if `takes` is 1, in `name`.
proc command {command takes options body} {
    proc $command args "[list read_arguments $command $takes $options] \$args\n$body"
}

proc read_arguments {command takes options arguments} {
    upvar option option name name
    note "$command $arguments"
    say "INFO: \[HLS 200-1510\] Running: $command $arguments"
    set names {}
    while {[llength $arguments]} {
        set arguments [lassign $arguments word]
        if {![string match -* $word]} {
            lappend names $word
        } elseif {![dict exists $options $word]} {
            error "'$command': Unknown option '$word'."
        } elseif {[dict get $options $word] eq ""} {
            set option($word) 1
        } else {
            set arguments [lassign $arguments option($word)]
            if {![regexp "^([dict get $options $word])$" $option($word)]} {
                error "'$command': Bad value '$option($word)' for $word."
            }
        }
    }
    if {[llength $names] != $takes} {
        error "'$command': Wrong number of arguments."
    }
    set name [lindex $names 0]
    if {[fault "crash:$command"]} {
        exit 0
    }
    if {[fault "hang:$command"]} {
        # One helper stays in the process group, and one leaves it.
        note "hanging [pid] [exec sleep 600 &] [exec setsid sleep 600 &]"
        after 600000
    }
}

proc existing {name} {
    if {![file isfile $name]} {
        error "Cannot find file '$name'."
    }
    return $name
}

proc define_vitis {} {
    command open_project 1 {-reset {}} {
        if {![regexp {^\w+$} $name] || [string match "* *" [pwd]]} {
            error "Project/solution path '[pwd]/$name' contains illegal character."
        }
        set ::project $name
    }
    command set_top 1 {} {set ::top $name}
    command add_files 1 {-tb {} -cflags .+} {
        if {[string match *.cpp $name]} {
            dict set ::units [existing $name] $option(-cflags)
        } elseif {[info exists option(-tb)]} {
            lappend ::data [existing $name]
        }
    }
    command open_solution 1 {-reset {} -flow_target vivado|vitis} {set ::solution $::project/$name}
    command set_part 1 {} {set ::part $name}
    command create_clock 0 {-period {[\d.]+} -name {\w+}} {}
    command config_compile 0 {-pipeline_loops {\d+}} {}
    command csim_design 0 {} {
        set build $::solution/csim/build
        file mkdir $build
        file copy {*}$::data $build
        if {![fault no_compiler] && [catch {simulate $build} output]} {
            say $output
            say {ERROR: [SIM 211-100] CSim failed with errors.}
            exit 1
        }
    }
    command csynth_design 0 {} {
        set recorded 2023.1-lstm[expr {[fault overfull] ? "-overfull" : ""}]/network_top_csynth.xml
        if {![fault no_report]} {
            lay $recorded $::solution/syn/report/${::top}_csynth.xml
        }
        lay 2024.2-float-ops/norm1_csynth.xml $::solution/syn/report/a_loop_csynth.xml
        if {[fault quiet_error]} {
            puts $::log {ERROR: [HLS 214-194] Undefined function operator new}
        }
    }
    command cosim_design 0 {} {
        set recorded 2023.1-fft-cosim/fft32_cosim.rpt
        if {[fault cosim_fails]} {
            set recorded 2022.2-cosim-fail/ViT_act_cosim.rpt
        }
        lay $recorded $::solution/sim/report/${::top}_cosim.rpt
    }
    command export_design 0 {-format ip_catalog|xo -flow syn|impl} {
        if {[info exists option(-flow)]} {
            set recorded 2025.1-impl-timing-failed
            set impl $::solution/impl
            lay $recorded/export_impl.xml $impl/report/verilog/export_impl.xml
            lay README.md $impl/verilog/project.runs/impl_1/bd_0_wrapper_routed.dcp
            if {![fault no_power]} {
                lay $recorded/top_kernel_power_routed.rpt $impl/verilog/report/${::top}_power_routed.rpt
            }
        }
    }
}

proc simulate {build} {
    dict for {unit flags} $::units {
        lappend objects $build/[file tail $unit].o
        exec g++ {*}$flags -c $unit -o [lindex $objects end] 2>@1
    }
    exec g++ {*}$objects -o $build/csim.exe 2>@1
    say [exec sh -c {cd "$0" && ./csim.exe} $build 2>@1]
}

proc define_vivado {} {
    command read_verilog 1 {} {
        set file [open $name]
        append ::verilog [read $file]
        close $file
    }
    command read_xdc 1 {} {set ::constraints [existing $name]}
    command synth_design 0 {-top {\w+} -part {xc[\w-]+} -mode out_of_context} {
        if {![regexp "module $option(-top)\\M" $::verilog]} {
            error "module '$option(-top)' not found"
        }
        source $::constraints
    }
    command get_ports 1 {} {
        if {![regexp "input\[^\n\]* [string map {* \\w*} $name]\\M" $::verilog]} {
            error "No ports matched '$name'."
        }
        return $name
    }
    command all_outputs 0 {} {return y}
    command create_clock 1 {-period {[\d.]+} -name {\w+}} {}
    foreach delay {set_input_delay set_output_delay} {
        command $delay 1 {-clock clk -max {[\d.]+}} {}
    }
    command opt_design 0 {} {}
    command place_design 0 {} {
        if {[fault overfull]} {
            error "Resource utilization: LUT as Logic over-utilized in Top Level Design"
        }
    }
    command route_design 0 {} {}
    foreach {report short} {utilization util timing_summary timing power power} {
        command report_$report 0 {-file .+} \
            "lay 2024.1-kan-timing-failed/post_impl_$short.rpt \$option(-file)"
    }
    command open_checkpoint 1 {} {existing $name}
    command write_checkpoint 1 {-force {}} {}
}

if {[lrange $argv 1 end-1] ne $flags} {
    say "ERROR: $launcher takes $flags SCRIPT"
    exit 1
}
note $launcher
define_[expr {$launcher eq "vivado" ? "vivado" : "vitis"}]
if {[catch {source [lindex $argv end]} message]} {
    say "ERROR: \[HLS 200-70\] $message"
} else {
    say "ERROR: The script ended without exit, which leaves the real tool at its prompt."
}
exit 1
