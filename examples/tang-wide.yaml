# Tang et al. (2025), Figures A3 and A4: p = 4000, as the noise grows. As there, natural_ssir is left out.
title: "Tang et al.: Figures A3 and A4"
replicates: 100
metrics: [exact_recovery, active_recovery, inactive_recovery, size,
          max_correlation, min_correlation, projection_distance, time]
data:
  - {scenario: tang_a, n: 1000, p: 4000, rho: [0.0, 0.5], noise: [0, 0.1, 1, 10]}
  - {scenario: tang_b, n: 1000, p: 4000, rho: [0.0, 0.5], noise: [0, 0.1, 1, 10]}
solvers:
  - {name: splicing, label: default}
  - {name: splicing, label: five_slices, basis: slices, n_slices: 5, polish: false}
  - {name: splicing, label: published, options: {rule: paper}, basis: slices, n_slices: 5, shrinkage: 0, tuning: dcor}
  - {name: lasso_sir, options: {rule: package}, basis: slices, n_slices: 5}
  - {name: seas, basis: slices, n_slices: 5, tuning: dcor}
