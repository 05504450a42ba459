citation: Aeberhard and Forina, Wine, UCI Machine Learning Repository; as shipped with scikit-learn.
scikit_learn: load_wine
label: cultivar
test_size: 0.3
seed: 40
models:  # as in Tran et al., arXiv 2407.17790
  kan: {shape: [13, 4, 3], grid: 3, order: 4}
  mlp: {shape: [13, 32, 8, 3]}
