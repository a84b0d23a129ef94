- id: samebrain
  name: samebrain check
  description: Blocks a commit in which an AI tool keeps its own copy of the brain's text
  entry: samebrain check --staged
  language: python
  # pre-commit's file list leaves out deletions, and a deleted adapter is drift.
  always_run: true
  pass_filenames: false
  stages: [pre-commit, pre-merge-commit, manual]
