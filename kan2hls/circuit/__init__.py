"""The integer netlist of a fixed form: operations, interpreter, lowering and passes."""
