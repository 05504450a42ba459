# The second problem of Jacob, Howard and Stinis, "SPIKANs" (arXiv 2411.06286). The lines are
# from Ghia, Ghia and Shin, Journal of Computational Physics 48 (1982), 387-411.
description: Steady flow in a lid-driven cavity at a Reynolds number of 100
axes: {x: [0, 1], y: [0, 1]}
fields: [u, v, p]
parameters: {Re: 100}
equations:
  - u_x + v_y = 0
  - u * u_x + v * u_y + p_x = (u_xx + u_yy) / Re
  - u * v_x + v * v_y + p_y = (v_xx + v_yy) / Re
conditions:
  - {at: {y: 1}, equation: [u = 1, v = 0]}
  - {at: {y: 0}, equation: [u = 0, v = 0]}
  - {at: {x: 0}, equation: [u = 0, v = 0]}
  - {at: {x: 1}, equation: [u = 0, v = 0]}
# Thinned from a converged solve, except near the walls.
reference: cavity.npz
lines:
  - source: Ghia et al. (1982)
    at: {x: 0.5}
    y: [0, 0.0547, 0.0625, 0.0703, 0.1016, 0.1719, 0.2813, 0.4531, 0.5,
        0.6172, 0.7344, 0.8516, 0.9531, 0.9609, 0.9688, 0.9766, 1]
    u: [0, -0.03717, -0.04192, -0.04775, -0.06434, -0.10150, -0.15662, -0.21090, -0.20581,
        -0.13641, 0.00332, 0.23151, 0.68717, 0.73722, 0.78871, 0.84123, 1]
  - source: Ghia et al. (1982)
    at: {y: 0.5}
    x: [0, 0.0625, 0.0703, 0.0781, 0.0938, 0.1563, 0.2266, 0.2344, 0.5,
        0.8047, 0.8594, 0.9063, 0.9453, 0.9531, 0.9609, 0.9688, 1]
    v: [0, 0.09233, 0.10091, 0.10890, 0.12317, 0.16077, 0.17507, 0.17527, 0.05454,
        -0.24533, -0.22445, -0.16914, -0.10313, -0.08864, -0.07391, -0.05906, 0]
# The pressure is infinite at the lid's corners, so the saved model cannot follow it all the way.
solver: {tolerance: 1e-4, size: 2150, margin: 1.5e-3}
