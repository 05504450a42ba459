# The fourth problem of Jacob, Howard and Stinis, "SPIKANs" (arXiv 2411.06286), with the
# initial velocity that a unique solution needs.
description: Non-linear Klein-Gordon equation in two dimensions and time, with a known solution
axes: {x: [0, 1], y: [0, 1], t: [0, 10]}
fields: [u]
parameters:
  w: (x + y) * cos(t) + x * y * sin(t)
equations:
  - u_tt - u_xx - u_yy + u^2 = w^2 - w
conditions:
  - {at: {t: 0}, equation: u = x + y}
  - {at: {t: 0}, equation: u_t = x * y}
  - {at: {x: 0}, equation: u = w}
  - {at: {x: 1}, equation: u = w}
  - {at: {y: 0}, equation: u = w}
  - {at: {y: 1}, equation: u = w}
exact: {u: w}
solver: {tolerance: 1e-7, size: 1320}
