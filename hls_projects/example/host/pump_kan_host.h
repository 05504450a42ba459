// pump-kan, fixed form: the encoder for the host, from a row of the table to the input codes.
#ifndef PUMP_KAN_HOST_H
#define PUMP_KAN_HOST_H

#include <math.h>
#include <stdint.h>
#include <string.h>

namespace pump_kan_host {

constexpr int CODES = 2;
constexpr int32_t INVALID = -1;

// The columns that the circuit reads. A missing cell is NAN or nullptr; text is UTF-8.
struct Row {
    double in_temperature;           // temperature
    double in_vibration;             // vibration
};

inline int32_t number_code(double value, double scale, double offset, int bits, int32_t missing) {
    if (isnan(value)) return missing;
    volatile double product = value * scale;  // A fused multiply-add would round otherwise.
    return int32_t(fmin(fmax(floor(product + offset), 0.0), double((1 << bits) - 1)));
}

// Fills in x0, x1, ... Returns false for an unknown category, or a missing cell that has no code.
inline bool encode(const Row &row, int32_t codes[CODES]) {
    codes[0] = number_code(row.in_temperature, 0.2, -4.0, 4, INVALID);
    codes[1] = number_code(row.in_vibration, 1.0, 0.0, 3, INVALID);
    for (int index = 0; index < CODES; index++) {
        if (codes[index] == INVALID) return false;
    }
    return true;
}

}  // namespace pump_kan_host

#endif
