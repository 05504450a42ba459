citation: >-
  A cleaned, numerically coded Kaggle version of UCI's Secondary Mushroom data. Tran et al. used
  this table, although their text describes the classic one of 8,124 rows.
download:
  file: mushroom_cleaned.csv
  address: https://raw.githubusercontent.com/gortorozyan/mashroom_classification/e828f628524106ca110fa6d8e34054607a11dd61/mushroom_cleaned.csv
  sha256: d3c1f85196e848c5897495a910f93eccc5aa202081807d23ad944ff2190ba774
label: mush_class
test_size: 0.2
seed: 42
models:  # as in Tran et al., arXiv 2407.17790
  kan: {shape: [8, 24, 2], grid: 6, order: 3}
  mlp: {shape: [8, 64, 64, 2]}
