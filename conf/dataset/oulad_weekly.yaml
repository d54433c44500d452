# Open University courses with their clicks, as known at the end of a week.
defaults: [oulad, _self_]

name: oulad_weekly
source:
  files: {studentVle.csv: null} # or studentVle.parquet
weekly: true
week: 4 # or a list, for one model over several weeks
module: DDD # or all
presentation: 2013J # or a year, or all; with both years, 2014 is the test
k: null
target: outcome
id: student
