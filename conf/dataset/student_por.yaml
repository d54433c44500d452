defaults: [_uci320, _self_]

name: student_por
source:
  files: {student-por.csv: a7594a11d7771c0efe1a740824e0e833da9c4cad07c39a9766a874575563fb3f}
