about: >-
  100 people who listen only to opinions near their own end up in a few camps. The branch makes
  them more open-minded.
study:
  question: Can more open minds merge camps that have begun to form?
  population: {size: 100}
  scenario: {kind: hegselmann_krause}
  run: {steps: 30, replicates: 10}
branch:
  at: 2
  reason: People begin to listen to opinions further from their own.
  set: {confidence: 0.3}
