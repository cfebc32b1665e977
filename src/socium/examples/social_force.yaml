about: >-
  60 walkers leave a hall by one exit, keeping out of each other's way. The branch halves the exit.
study:
  question: How much does a narrower exit slow an evacuation?
  population: {size: 60}
  scenario: {kind: social_force}
  plan: {measures: [time, evacuated]}
  run: {steps: 300, replicates: 5}
branch:
  at: 50
  reason: One of the two doors jams.
  set: {exit_width: 1}
