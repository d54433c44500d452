defaults: [_uci320, _self_]

name: student_mat
source:
  files: {student-mat.csv: e47f9ee225e1ee6e69b7564e6dac7123e80b8486677fe111f351964cef5dec80}
