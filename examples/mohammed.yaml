# Mohammed et al., Tables 1 to 4 (s = 20, 15, 10 and 5). The paper does not define its MSE, so this has two.
title: "Mohammed et al.: Tables 1 to 4"
replicates: 500
metrics: [direction_mse, prediction_mse, size, time]
data:
  - {scenario: mohammed, s: [20, 15, 10, 5], n: [100, 150, 300], r: [0.25, 0.5, 0.75], p: 1000}
solvers:
  - {name: group_lasso_sir, groups: true}
  - {name: lasso_sir, options: {rule: package}}
  - ridge
  - {name: splicing, label: default}
