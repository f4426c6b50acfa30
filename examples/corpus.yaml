# The default fit, with its own predictor, against R's cv.glmnet on 30 public data sets. It needs Rscript with glmnet.
# SPARSEGEV_DATA names the folder of the sets, whose index.csv gives the source of each.
#   sparsegev bench corpus.yaml --out results --jobs 2
# The splits are those of scikit-learn's RepeatedKFold(n_splits=5, random_state=0), stratified for classes and
# events, with two repeats up to 200 samples and one above. They ignore copied rows, as the scores in index.csv do.
title: The default against glmnet
seed: 0
metrics: ["pooled:score", size, log_loss, rmse, c_index, time]
solvers:
  - {name: splicing, label: sparsegev}
  - {estimator: "r_glmnet:Glmnet", label: glmnet}
data:
  - {label: alzheimer, file: "${SPARSEGEV_DATA}/alzheimer.csv.gz", response: y, <<: &once {folds: 5, keep_copies_together: false}}
  - {label: christensen, file: "${SPARSEGEV_DATA}/christensen.csv.gz", response: y, <<: *once}
  - {label: colon, file: "${SPARSEGEV_DATA}/colon.csv.gz", response: y, <<: &twice {<<: *once, repeats: 2}}
  - {label: faces_ar10, file: "${SPARSEGEV_DATA}/faces_ar10.csv.gz", response: y, <<: *twice}
  - {label: forages, file: "${SPARSEGEV_DATA}/forages.csv.gz", response: y, <<: *once}
  - {label: glioma, file: "${SPARSEGEV_DATA}/glioma.csv.gz", response: y, <<: *twice}
  - {label: gravier, file: "${SPARSEGEV_DATA}/gravier.csv.gz", response: y, <<: *twice}
  - {label: hmp_16s, file: "${SPARSEGEV_DATA}/hmp_16s.csv.gz", response: y, <<: *twice}
  - {label: lymphoma, file: "${SPARSEGEV_DATA}/lymphoma.csv.gz", response: y, <<: *twice}
  - {label: musk, file: "${SPARSEGEV_DATA}/musk.csv.gz", response: y, <<: *once}
  - {label: pcmac, file: "${SPARSEGEV_DATA}/pcmac.csv.gz", response: y, <<: *once}
  - {label: sonar, file: "${SPARSEGEV_DATA}/sonar.csv.gz", response: y, <<: *once}
  - {label: bloodbrain, file: "${SPARSEGEV_DATA}/bloodbrain.csv.gz", response: y, <<: *once}
  - {label: chem_yield, file: "${SPARSEGEV_DATA}/chem_yield.csv.gz", response: y, <<: *twice}
  - {label: cookie_fat, file: "${SPARSEGEV_DATA}/cookie_fat.csv.gz", response: y, <<: *twice}
  - {label: diabetes_x2, file: "${SPARSEGEV_DATA}/diabetes_x2.csv.gz", response: y, <<: *once}
  - {label: gasoline, file: "${SPARSEGEV_DATA}/gasoline.csv.gz", response: y, <<: *twice}
  - {label: meatspec, file: "${SPARSEGEV_DATA}/meatspec.csv.gz", response: y, <<: *once}
  - {label: mice_eqtl, file: "${SPARSEGEV_DATA}/mice_eqtl.csv.gz", response: y, <<: *twice}
  - {label: permeability, file: "${SPARSEGEV_DATA}/permeability.csv.gz", response: y, <<: *twice}
  - {label: riboflavin, file: "${SPARSEGEV_DATA}/riboflavin.csv.gz", response: y, <<: *twice}
  - {label: soil_nitrogen, file: "${SPARSEGEV_DATA}/soil_nitrogen.csv.gz", response: y, <<: *once}
  - {label: solubility, file: "${SPARSEGEV_DATA}/solubility.csv.gz", response: y, <<: *once}
  - {label: wheat_env1, file: "${SPARSEGEV_DATA}/wheat_env1.csv.gz", response: y, <<: *once}
  - {label: cookie_all, file: "${SPARSEGEV_DATA}/cookie_all.csv.gz", response: [[y1, y2, y3, y4]], <<: *twice}
  - {label: wheat_all, file: "${SPARSEGEV_DATA}/wheat_all.csv.gz", response: [[y1, y2, y3, y4]], <<: *once}
  - {label: beer, file: "${SPARSEGEV_DATA}/beer.csv.gz", time: time, event: event, <<: *twice}
  - {label: nki70, file: "${SPARSEGEV_DATA}/nki70.csv.gz", time: time, event: event, <<: *twice}
  - {label: peak_vo2, file: "${SPARSEGEV_DATA}/peak_vo2.csv.gz", time: time, event: event, <<: *once}
  - {label: vdv, file: "${SPARSEGEV_DATA}/vdv.csv.gz", time: time, event: event, <<: *twice}
