# Tang et al. (2025), Figure 3: time as n and p grow. The paper names no model, so this takes (a).
title: "Tang et al.: Figure 3"
replicates: 100
metrics: [exact_recovery, time]
data:
  - {scenario: tang_a, label: growing n, n: [400, 800, 1200, 1600, 2000], p: 200}
  - {scenario: tang_a, label: growing p, n: 1000, p: [200, 400, 600, 800, 1000]}
solvers:
  - {name: splicing, label: default}
  - {name: splicing, label: five_slices, basis: slices, n_slices: 5, polish: false}
  - {name: splicing, label: published, options: {rule: paper}, basis: slices, n_slices: 5, shrinkage: 0, tuning: dcor}
  - {name: lasso_sir, options: {rule: package}, basis: slices, n_slices: 5}
  - {name: seas, basis: slices, n_slices: 5, tuning: dcor}
  - {name: natural_ssir, basis: slices, n_slices: 5}
