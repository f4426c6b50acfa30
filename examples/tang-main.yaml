# Tang et al. (2025), Figures 1, 2, A1 and A2: models (a) to (d) as n grows.
title: "Tang et al.: Figures 1, 2, A1 and A2"
replicates: 200
metrics: [exact_recovery, active_recovery, inactive_recovery, size,
          max_correlation, min_correlation, projection_distance, time]
data:
  - {scenario: tang_a, n: &n [1000, 1500, 2000, 2500, 3000], p: 600, rho: [0.0, 0.5]}
  - {scenario: tang_b, n: *n, p: 600, rho: [0.0, 0.5]}
  - {scenario: tang_c, n: *n, p: 600, rho: [0.0, 0.5]}
  - {scenario: tang_d, n: *n, p: 600, rho: [0.0, 0.5]}
solvers:
  - {name: splicing, label: default}
  - {name: splicing, label: five_slices, basis: slices, n_slices: 5, polish: false}
  - {name: splicing, label: published, options: {rule: paper}, basis: slices, n_slices: 5, shrinkage: 0, tuning: dcor}
  - {name: lasso_sir, options: {rule: package}, basis: slices, n_slices: 5}
  - {name: seas, basis: slices, n_slices: 5, tuning: dcor}
  - {name: natural_ssir, basis: slices, n_slices: 5}
  - {name: natural_ssir, label: natural_ssir_cv, basis: slices, n_slices: 5, tuning: cv}
