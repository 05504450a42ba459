citation: scikit-learn's make_moons. The best possible accuracy at this noise is 97.1%.
moons: {noise: 0.2, rows: 7000, test_rows: 100000}
label: moon
seed: 42
models:  # as in Tran et al., arXiv 2407.17790
  kan: {shape: [2, 2, 1], grid: 3, order: 3}
  mlp: {shape: [2, 8, 4, 1]}
