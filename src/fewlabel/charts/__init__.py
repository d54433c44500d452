"""Drawing, and the figures that a run or a search stores."""
