defaults: [mba, _self_]

name: mba_kaggle
simulation: null
credit: Ta-wei Lo, "MBA Admission dataset, Class 2025", on Kaggle. No licence found.
source:
  page: Kaggle ("MBA Admission dataset, Class 2025")
  folder: mba
  files: {MBA.csv: null}
