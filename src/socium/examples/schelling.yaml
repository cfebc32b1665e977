about: >-
  10,000 households follow Schelling's rule and sort themselves. The branch makes them more
  tolerant before the sorting has ended.
study:
  question: Does a higher tolerance reduce segregation?
  population: {size: 10000}
  scenario: {kind: schelling, threshold: 0.4}
  behavior: {kind: rule}
  run: {steps: 20, seed: 1, replicates: 5}
branch:
  at: 2
  reason: Households grow more tolerant while the town is still sorting itself.
  set: {threshold: 0.25}
