defaults: [_roles, _self_]

name: xapi
credit: Amrieh, Hamtini and Aljarah (2016), on Kaggle. Reported as CC BY-SA 4.0.
source:
  page: Kaggle (xAPI-Edu-Data)
  folder: xapi_edu
  files: {xAPI-Edu-Data.csv: null}
target: Class
positive: L
sensitive: gender
sensitive_as_feature: true
screen: false
