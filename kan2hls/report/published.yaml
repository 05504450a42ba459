# Other people's results on the built-in problems. The keys of a design are those of a report row;
# `shared` holds what all designs of one source have in common.

- name: Tran et al.
  citation: >-
    arXiv 2407.17790, with the figures of Results/MLP_KAN_Info.xlsx in the authors' repository,
    Zeusss9/KAN_Analysis.
  caveat: >-
    Float32 from Vitis HLS 2023.1 for the ZCU104. The paper calls the resources
    post-implementation, and the spreadsheet heads them as HLS estimates. Their Wine rows were
    oversampled before the split, and their symbolic functions were picked by hand. Parameters are
    counted from the shapes.
  shared: {design: hls, board: zcu104, clock_mhz: 100}
  designs:
    - {data: moons, kind: kan, form: float, structure: "2,2,1", parameters: 36, accuracy: 0.969, training_s: 151}
    - {data: moons, kind: kan, form: symbolic, accuracy: 0.968, lut: 17877, ff: 8622, dsp: 120, bram_18k: 10, latency: 128, interval: 129, power_w: 0.717, fits: true}
    - {data: moons, kind: mlp, form: float, structure: "2,8,4,1", parameters: 65, accuracy: 0.968, training_s: 23, lut: 3809, ff: 3364, dsp: 17, bram_18k: 0, latency: 149, interval: 150, power_w: 0.663, fits: true}
    - {data: wine, kind: kan, form: float, structure: "13,4,3", parameters: 448, accuracy: 0.984, training_s: 198}
    - {data: wine, kind: kan, form: symbolic, accuracy: 0.973, lut: 146843, ff: 74741, dsp: 950, bram_18k: 132, latency: 688, interval: 689, power_w: 1.349, fits: true}
    - {data: wine, kind: mlp, form: float, structure: "13,32,8,3", parameters: 739, accuracy: 0.984, training_s: 5, lut: 6974, ff: 9936, dsp: 17, bram_18k: 2, latency: 699, interval: 700, power_w: 0.675, fits: true}
    - {data: dry-bean, kind: kan, form: float, structure: "16,2,7", parameters: 414, accuracy: 0.924, training_s: 514}
    - {data: dry-bean, kind: kan, form: symbolic, accuracy: 0.919, lut: 1677558, ff: 734544, dsp: 9111, bram_18k: 781, latency: 1896, interval: 1897, power_w: 14.802, fits: false}
    - {data: dry-bean, kind: mlp, form: float, structure: "16,20,15,10,7", parameters: 892, accuracy: 0.921, training_s: 62, lut: 8894, ff: 11328, dsp: 17, bram_18k: 0, latency: 835, interval: 836, power_w: 0.670, fits: true}
    - {data: mushroom, kind: kan, form: float, structure: "8,24,2", parameters: 2160, accuracy: 0.994, training_s: 4116}
    - {data: mushroom, kind: kan, form: symbolic, accuracy: 0.558, lut: 3112275, ff: 1337291, dsp: 16299, bram_18k: 1347, latency: 3434, interval: 3435, fits: false}
    - {data: mushroom, kind: mlp, form: float, structure: "8,64,64,2", parameters: 4866, accuracy: 0.990, training_s: 117, lut: 10932, ff: 18903, dsp: 17, bram_18k: 4, latency: 3128, interval: 3129, power_w: 0.673, fits: true}

- name: KANELÉ
  citation: arXiv 2512.12850, tables 2 to 4.
  caveat: >-
    Routed by Vivado 2024.1 for the ZCU104's chip, without the choice of the class, which our
    counts include. The clock is derived from the slack, and the training scripts keep the epoch
    with the best test accuracy. Wine is scored on one split of 54 rows.
  shared: {kind: kan, form: fixed, board: zcu104, dsp: 0, bram_18k: 0, fits: true}
  designs:
    - &moons {data: moons, structure: "2,2,1", accuracy: 0.974, lut: 67, ff: 57, latency: 5, clock_mhz: 1736}
    - &wine {data: wine, structure: "13,4,3", accuracy: 0.982, lut: 534, ff: 686, latency: 6, clock_mhz: 983}
    - &dry-bean {data: dry-bean, structure: "16,2,7", accuracy: 0.921, lut: 402, ff: 471, latency: 6, clock_mhz: 842}

- name: KANELÉ's reports
  citation: The Vivado reports in the history of the authors' repository, Duchstf/KANELE.
  caveat: These are the paper's runs, and their LUT and FF counts are the reverse of its columns.
  shared: {kind: kan, form: fixed, board: zcu104, dsp: 0, bram_18k: 0, fits: true}
  designs:
    - {<<: *moons, lut: 57, ff: 67}
    - {<<: *wine, lut: 686, ff: 534}
    - {<<: *dry-bean, lut: 471, ff: 402}

- name: SPIKANs
  citation: arXiv 2411.06286, the most accurate model of each kind in tables 1 to 4.
  caveat: >-
    Software only; a time is their iterations at their rate on a T4 GPU. The error is relative L2
    for the worst field. Their references for the cavity and Allen-Cahn differ from converged ones
    by up to 13% and 0.73%, and their Helmholtz equation has a spare term that leaves 0.60%.
  shared: {form: float}
  designs:
    - {data: helmholtz, kind: spikan, parameters: 454, error: 0.0129, training_s: 53}
    - {data: helmholtz, kind: pikan, parameters: 883, error: 0.1573, training_s: 2653}
    - {data: cavity, kind: spikan, parameters: 2150, error: 0.2955, training_s: 307}
    - {data: cavity, kind: pikan, parameters: 1029, error: 0.4871, training_s: 15060}
    - {data: allen-cahn, kind: spikan, parameters: 1640, error: 0.1715, training_s: 654}
    - {data: allen-cahn, kind: pikan, parameters: 1099, error: 0.5292, training_s: 68181}
    - {data: klein-gordon, kind: spikan, parameters: 1320, error: 0.0076, training_s: 299}
    - {data: klein-gordon, kind: pikan, parameters: 371, error: 0.0216, training_s: 42373}
