# The third problem of Jacob, Howard and Stinis, "SPIKANs" (arXiv 2411.06286).
description: Allen-Cahn phase separation, with thin fronts
axes: {x: [-1, 1], t: [0, 1]}
fields: [u]
parameters: {D: 1e-4}
equations:
  - u_t - D * u_xx + 5 * (u^3 - u) = 0
conditions:
  - {at: {t: 0}, equation: u = x^2 * cos(pi * x)}
  - {at: {x: -1}, equation: u = -1}
  - {at: {x: 1}, equation: u = -1}
# Thinned from a converged spectral solve.
reference: allen-cahn.npz
solver: {size: 1640}
