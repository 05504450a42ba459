// pump-kan, fixed form
//
// Format   integers, bit for bit as in rtl/
// Latency  Vitis schedules its own stages, and takes a new sample on every clock
//
// Inputs are codes; a number's is rounded down, and held within its bits.
//   x0   temperature * 0.2 - 4.0
//   x1   vibration * 1.0 + 0.0
// Classes
//   0    healthy
//   1    needs service
#ifndef PUMP_KAN_H
#define PUMP_KAN_H

#include "integers.h"

void pump_kan(
    UInt<4> x0,        // code of temperature
    UInt<3> x1,        // code of vibration
    UInt<1> &y         // index of the class
);

#endif
