about: >-
  200 birds that see only their neighbours come to fly one way. The branch startles half of them.
study:
  question: Does a flock recover from a scare?
  population: {size: 200}
  scenario: {kind: boids, area: 2400}
  run: {steps: 200, replicates: 5}
branch:
  at: 140
  reason: A predator scatters half of the birds.
  do: startle
  share: 0.5
