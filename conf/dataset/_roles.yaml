# Every key of a dataset, with its default. A dataset's file starts from this one.
name: file # in run names, reports and the registry
path: null # a CSV, TSV, xlsx or Parquet file
target: null # the outcome column; a blank outcome is an unlabelled row
positive: null # the class that rows are ranked by, and that the fairness gaps describe
sensitive: null # a column, or a list of columns, whose groups are audited
protected: null # one group of the first sensitive column, set against the rest
id: null
cohort: null # train on earlier cohorts, test on the last
cohort_order: [] # earliest first, where the cohorts' names leave doubt
drop: []
keep: [] # columns to use although they would be left out
late: [] # columns that are known too late for an early warning
categorical: [] # columns of numbers that are really categories
views: null # named lists of columns, for Co-Training
sensitive_as_feature: false
screen: true # leave out ids, names, e-mail addresses, dates and free text
flag_missing: false # mark blanks in a column of their own, besides imputing them
missing: [] # more ways of writing "no value"
encoding: null # of a CSV file, such as cp1251, where the detected one is wrong
decimal: null # point or comma, where the file leaves doubt
outcomes: [] # values of the outcome that mean another, as in [P=Pass], or nothing, as in [Later=]
blank_outcome: null # the class that a blank outcome stands for, if it stands for one
pass_mark: null # turns a numeric outcome into fail (below it) and pass
prevalence: null # the expected share of the positive class
max_rows: null # a seeded sample of at most this many rows
