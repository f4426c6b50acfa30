# Tang et al. (2025), Table 1. SPARSEGEV_DATA names the folder of lymphoma.csv.gz: the data of Alizadeh et al.
# (2000), from the R package spls, with the classes in the column y. tang_lymphoma.py draws Figures 4 and 5.
title: "Tang et al.: Table 1"
replicates: 50
time_limit: 120
metrics: [accuracy, size, "tang_lymphoma:separable", time]
data:
  # As in the paper, on all 62 samples. Replicates differ only in the folds that tune the solver.
  - {label: training, file: "${SPARSEGEV_DATA}/lymphoma.csv.gz", response: y, holdout: 0, screen: 100, n_components: 2}
  - {label: held out, file: "${SPARSEGEV_DATA}/lymphoma.csv.gz", response: y, holdout: 0.25, screen: 100, n_components: 2}
solvers:
  - {name: splicing, label: default}
  - {name: splicing, label: published, options: {rule: paper}, shrinkage: 0, tuning: dcor}
  - {name: lasso_sir, options: {rule: package}}
  - {name: seas, tuning: dcor}
  - natural_ssir
