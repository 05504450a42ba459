# The first problem of Jacob, Howard and Stinis, "SPIKANs" (arXiv 2411.06286).
description: Helmholtz equation on a square, with a known solution
axes: {x: [-1, 1], y: [-1, 1]}
fields: [u]
parameters:
  w: sin(pi * x) * sin(4 * pi * y)
equations:
  - u_xx + u_yy + u = (1 - 17 * pi^2) * w
conditions:
  - {at: {x: -1}, equation: u = 0}
  - {at: {x: 1}, equation: u = 0}
  - {at: {y: -1}, equation: u = 0}
  - {at: {y: 1}, equation: u = 0}
exact: {u: w}
solver: {tolerance: 1e-7, size: 454}
