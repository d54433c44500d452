# One Open University course, as known on the day that its k-th assignment was due.
defaults: [_roles, _self_]

name: oulad
credit: Kuzilek, Hlosta and Zdrahal (2017), doi:10.1038/sdata.2017.171. CC BY 4.0.
source:
  url: https://archive.ics.uci.edu/static/public/349/open+university+learning+analytics+dataset.zip
  sha256: f2ed1902616c1fe8d2824d872c0b7d2d72be435bf0124d077044fe4be2c6d3e4
  folder: oulad
  # Published copies write a blank in different ways, so the archive is checked and not its members.
  files: {assessments.csv: null, studentAssessment.csv: null, studentInfo.csv: null, studentRegistration.csv: null}
module: DDD
presentation: 2013J
k: 2
target: final_result
positive: Fail or Withdrawn
sensitive: gender
id: id_student
sensitive_as_feature: true
screen: false
