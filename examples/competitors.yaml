# A new solver against ours, scikit-learn's, abess's and R's glmnet. It needs abess, and Rscript with glmnet.
#   sparsegev bench competitors.yaml --out results --jobs 2
# The table is results/summary.tex, and the figures are in results/figures.
title: Thresholding against the field
replicates: 20
metrics: [projection_distance, exact_recovery, r2, size, time]
data:
  - {scenario: [tang_c, tang_d], n: [100, 200, 400], p: 200, rho: 0.5}
solvers:
  - {name: "thresholding:Thresholding", label: thresholding}
  - {name: splicing, label: sparsegev}
  - {estimator: "sklearn.linear_model:LassoCV", label: lasso, options: {cv: 5}}
  - {estimator: "abess.linear:LinearRegression", label: abess}
  - {estimator: "r_glmnet:Glmnet", label: glmnet}
