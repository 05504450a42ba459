citation: >-
  Koklu and Ozkan, Computers and Electronics in Agriculture 174 (2020) 105507; UCI data set 602.
download:
  file: Dry_Bean_Dataset.xlsx
  address: https://raw.githubusercontent.com/Zeusss9/KAN_Analysis/f7751a9cfb1230141092912756b2a969f3e1ae40/DryBean/Dry_Bean_Dataset/Dry_Bean_Dataset.xlsx
  sha256: 8cde5fe95c644a7809b7113f88c41ea9c141f8572859b3accc37df0acc6e4b56
sheet: Dry_Beans_Dataset
label: Class
test_size: 0.2
seed: 42
models:  # as in Tran et al., arXiv 2407.17790
  kan: {shape: [16, 2, 7], grid: 6, order: 3}
  mlp: {shape: [16, 20, 15, 10, 7]}
