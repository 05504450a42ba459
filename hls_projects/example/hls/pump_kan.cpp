// pump-kan, fixed form
//
// Each value is as wide as its proven range, so nothing overflows. Powers of two cost no logic.
// pump_kan.h describes the ports.
#include "pump_kan.h"

void pump_kan(
    UInt<4> x0,        // code of temperature
    UInt<3> x1,        // code of vibration
    UInt<1> &y         // index of the class
) {
#pragma HLS PIPELINE II=1
    static const UInt<4> table1_rom[16] = {6, 4, 2, 1, 0, 0, 0, 0, 0, 1, 2, 3, 5, 7, 10, 13};
    const UInt<4> table1 = table1_rom[x0];
    const UInt<7> joined1 = x1 * 16 | table1;
    static const UInt<1> table2_rom[128] = {
        0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
        0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
        0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
        0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
        0, 0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
        1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
        1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
        1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1
    };
    const UInt<1> table2 = table2_rom[joined1];
    y = table2;
}
