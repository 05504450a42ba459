// pump-kan, fixed form: the test bench. Run it in the folder that holds vectors.txt.
//
// Each line of a file of vectors has the inputs, and then the outputs, which must match exactly.
#include <stdio.h>

#include "pump_kan.h"
#include "pump_kan_host.h"

static int vectors = 0, failures = 0;

static void expect(const char *source, int line, const char *port, long long got, long long wanted) {
    if (got != wanted && failures++ < 5) {
        printf("%s, line %d: %s is %lld, expected %lld\n", source, line, port, got, wanted);
    }
}

// Calls `check` with each line of a file.
template <int COLUMNS>
static void run(const char *path, int lines, void (*check)(const char *, int, const long long *)) {
    FILE *file = fopen(path, "r");
    for (int line = 1; line <= lines; line++, vectors++) {
        long long row[COLUMNS];
        int read = 0;
        while (file && read < COLUMNS && fscanf(file, "%lld", &row[read]) == 1) read++;
        expect(path, line, "the count of numbers", read, COLUMNS);
        if (read < COLUMNS) break;
        check(path, line, row);
    }
    if (file) fclose(file);
}

static void check_pump_kan(const char *path, int line, const long long *row) {
    UInt<1> y;
    pump_kan(row[0], row[1], y);
    expect(path, line, "y", y, row[2]);
}

static void check_host_encoder() {
    using namespace pump_kan_host;
    static const struct { Row row; int32_t codes[CODES]; } cases[] = {
        {{20.0, 0.0}, {0, 0}},
        {{22.0, 1.0}, {0, 1}},
        {{24.0, 2.0}, {0, 2}},
        {{26.0, 3.0}, {1, 3}},
        {{28.0, 4.0}, {1, 4}},
        {{30.0, 5.0}, {2, 5}},
        {{32.0, 6.0}, {2, 6}},
        {{34.0, 7.0}, {2, 7}},
        {{30.0, -1.0}, {2, 0}},
        {{89.99999999999999, 7.999999999999999}, {13, 7}},
        {{75.0, -1.0}, {11, 0}},
        {{100.0, 4.0}, {15, 4}},
        {{59.99999999999999, -1.0000000000000002}, {8, 0}},
        {{70.0, 2.0}, {10, 2}},
        {{105.0, 4.0}, {15, 4}},
        {{79.99999999999999, 2.9999999999999996}, {11, 2}},
        {{75.0, 3.0}, {11, 3}},
        {{65.0, -1.0}, {9, 0}},
        {{64.99999999999999, -1.0000000000000002}, {8, 0}},
        {{100.0, 0.0}, {15, 0}},
        {{40.0, -1.0}, {4, 0}},
        {{89.99999999999999, 5.999999999999999}, {13, 5}},
        {{75.0, 4.0}, {11, 4}},
        {{15.0, 6.0}, {0, 6}},
    };
    int line = 0;
    for (const auto &each : cases) {
        int32_t codes[CODES];
        expect("host encoder", ++line, "success", encode(each.row, codes), true);
        for (int index = 0; index < CODES; index++) {
            expect("host encoder", line, "a code", codes[index], each.codes[index]);
        }
    }
}

int main() {
    run<3>("vectors.txt", 128, check_pump_kan);
    check_host_encoder();
    if (failures) {
        printf("FAIL: %d mismatches in %d vectors\n", failures, vectors);
        return 1;
    }
    printf("PASS: %d vectors, bit-exact\n", vectors);
    return 0;
}
